// What a chart would put into the cluster. It writes nothing.
import { stringifyJson } from '../../contract/json.ts';
import { textAt } from '../../kube/fields.ts';
import type { KubeObject } from '../../kube/object.ts';
import { mentions } from '../chart/archive.ts';
import type { HelmCall, HelmResult } from '../command.ts';
import { HOOK_ANNOTATION } from '../marks.ts';
import type { PostRenderer } from '../post-render/relay.ts';
import type { Hook, ReleaseRecord } from '../release/records.ts';
import type { HelmOperation, Release } from '../release/release.ts';
import { isInstalled } from '../release/revisions.ts';
import { withoutValues } from '../values/masking.ts';
import { callHelm } from './call-helm.ts';
import type { Content } from './content.ts';
import { failureOf } from './failure.ts';

const DRY_RUN = ['--dry-run=server', '--take-ownership', '--disable-openapi-validation', '--output=json'];
/** A chart with none of these renders alike anywhere, which spares Helm its discovery and its search for revisions. */
const ASKS_CLUSTER = /\b(lookup|Capabilities|Revision|kubeVersion)\b/;

export interface Rendered {
  objects: KubeObject[];
  hooks: Hook[];
}

export async function render(operation: HelmOperation, content: Content): Promise<Rendered> {
  const { call, values } = content;
  const { step, release } = operation;
  const helm = (verb: HelmCall['verb'], flags: string[], postRender = call.postRender): Promise<HelmResult> =>
    callHelm(operation, { ...call, verb, flags: [...call.flags, ...flags], postRender });
  const isUpgrade = isInstalled(release.history);
  const dryRun = (postRender?: PostRenderer): Promise<HelmResult> =>
    isUpgrade ? helm('upgrade', [...DRY_RUN, '--reset-values'], postRender) : helm('install', DRY_RUN, postRender);
  const asksCluster = mentions(content.chart, ASKS_CLUSTER) || ASKS_CLUSTER.test(call.values ?? '');
  let result = step.readOnly || !asksCluster ? undefined : await dryRun();
  if (result?.ending === 'succeeded') return renderedIn(release, result);

  // A dry run needs every kind to be served already. Rendering alone does not, but cannot use `lookup`.
  if (!result || /no matches for kind|another operation/.test(result.error)) {
    const looksUp = mentions(content.chart, /\blookup\b/);
    const lacksKind = result?.error.includes('no matches for kind');
    const capabilities = asksCluster ? await capabilityFlags(operation) : [];
    result = await helm('template', [...capabilities, ...(isUpgrade ? ['--is-upgrade'] : [])]);
    if (looksUp && lacksKind) {
      const { withholdingUnserved } = await import('../post-render/unserved-kinds.ts');
      const plain = await (result.ending === 'succeeded'
        ? release.objectsIn(result.stdout)
        : release.objectsOf(release.liveRevisions()));
      const { postRender, withheld } = withholdingUnserved(release, call.postRender, plain);
      const served = await dryRun(postRender);
      if (served.ending === 'succeeded') return renderedIn(release, served, withheld);
    }
    if (looksUp && step.readOnly) {
      step.readOnly.skip('what its chart looks up in the cluster');
      // Many a chart refuses an upgrade in which it cannot look up its old password.
      if (isUpgrade && result.ending === 'failed') result = await helm('template', capabilities);
    }
    if (result.ending === 'succeeded') return withHooksApart(await release.objectsIn(result.stdout));
  }
  if (result.ending === 'stopped') step.clock.pauseIfDue(`rendering ${release.label}`);
  const masked = withoutValues(result.error, values, [release.label]);
  throw await failureOf(operation, 'rendering', { raw: result.error, masked, content });
}

async function renderedIn(release: Release, dryRun: HelmResult, withheld: KubeObject[] = []): Promise<Rendered> {
  const { manifest, hooks = [] }: ReleaseRecord = JSON.parse(dryRun.stdout);
  const more = withHooksApart(withheld);
  return { objects: [...(await release.objectsIn(manifest)), ...more.objects], hooks: [...hooks, ...more.hooks] };
}

function withHooksApart(all: KubeObject[]): Rendered {
  const eventsOf = ({ metadata }: KubeObject): string | undefined => metadata.annotations?.[HOOK_ANNOTATION];
  const hooks = all.filter(eventsOf).map((object) => ({
    manifest: stringifyJson(object),
    events: String(eventsOf(object))
      .toLowerCase()
      .split(/\s*,\s*/),
  }));
  return { objects: all.filter((object) => !eventsOf(object)), hooks };
}

async function capabilityFlags({ release: { client } }: HelmOperation): Promise<string[]> {
  const [version, types] = await Promise.all([client.getJson('/version'), client.discovery.all()]);
  const served = new Set(types.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]));
  return [`--kube-version=${textAt(version, 'gitVersion')}`, ...[...served].map((name) => `--api-versions=${name}`)];
}
