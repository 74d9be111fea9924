import pMap from 'p-map';
import { inBatches } from '../aws/paging.ts';
import { copyClaimed, s3ClaimOf, withdrawS3Claim } from '../aws/s3-claims.ts';
import { type CopyZipsProperties, copyZips } from '../contract/copy-zips.ts';
import { digest } from '../runtime/digest.ts';
import { checkpointOf, defineResource, type Step } from '../runtime/resource.ts';

const ID_PREFIX = 'cfn-kube-copies-';
const AT_ONCE = 8;

// Another set of copies is a replacement, so those that were dropped go only once the update is sure to commit.
export const copyZipsResource = defineResource({
  contract: copyZips,

  async apply(step) {
    const { SourceBucket, DestBucket } = step.properties;
    const physicalId = idOf(step.properties);
    step.fixId(physicalId);
    // The "copies" would be the originals, which a Delete must never remove.
    if (SourceBucket === DestBucket) return { physicalId };
    const claim = s3ClaimOf(step.request, physicalId);
    await forEachKey(step, 'copying to', (Key) =>
      copyClaimed(step, { Bucket: SourceBucket, Key }, { Bucket: DestBucket, Key }, claim),
    );
    return { physicalId };
  },

  async remove(step) {
    const { request, properties } = step;
    if (!properties.DestBucket || !properties.Objects) return;
    const physicalId = request.PhysicalResourceId?.startsWith(ID_PREFIX)
      ? request.PhysicalResourceId
      : idOf(properties);
    const claim = s3ClaimOf(request, physicalId);
    await forEachKey(step, 'removing copies from', (Key) =>
      withdrawS3Claim(step, { Bucket: properties.DestBucket, Key }, claim),
    );
  },
});

function keysOf({ Prefix, Objects }: CopyZipsProperties): string[] {
  return [...new Set(Objects)].map((name) => Prefix + name).sort();
}

function idOf(properties: CopyZipsProperties): string {
  return ID_PREFIX + digest([properties.DestBucket, keysOf(properties)]);
}

async function forEachKey(
  step: Step<CopyZipsProperties>,
  doing: string,
  work: (key: string) => Promise<void>,
): Promise<void> {
  const checkpoint = checkpointOf<{ keysDone: number }>(step);
  let done = checkpoint.keysDone ?? 0;
  for (const batch of inBatches(keysOf(step.properties).slice(done), AT_ONCE)) {
    step.clock.pauseIfDue(`${doing} ${step.properties.DestBucket}`);
    // A copy still under way after a failure would land behind the rollback's Delete.
    await pMap(batch, work, { stopOnError: false }).catch((error: AggregateError) => Promise.reject(error.errors[0]));
    done += batch.length;
    checkpoint.keysDone = done;
  }
}
