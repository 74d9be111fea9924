// Decides how Helm is given a chart: which integers go as floats, and whether it needs our post-renderer. Where either
// is in question, the chart is first rendered as it is.
import { canonicalJson, stringsIn } from '../../contract/json.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { secretTexts } from '../../kube/secret-texts.ts';
import { isFinal } from '../../runtime/errors.ts';
import { mentions } from '../chart/archive.ts';
import { without } from '../objects/live.ts';
import { DRAWS, type Opener, secretsForData, wouldOverwrite } from '../post-render/drawn-values.ts';
import type { Draws } from '../post-render/redraws.ts';
import { revisionOfSameInputs } from '../release/deployed.ts';
import type { HelmOperation, Release } from '../release/release.ts';
import { hasWorked } from '../release/revisions.ts';
import { floatsWanted, mayWantFloats } from '../values/integers.ts';
import { type Content, contentOf, type Sources } from './content.ts';
import { render } from './render.ts';

/** A rendering stops at its first error, which shows one value. */
const MOST_RENDERINGS = 5;

export async function fitContent(operation: HelmOperation, sources: Sources): Promise<Content> {
  const { step, release } = operation;
  const { chart, composed, patches, properties } = sources;
  const isAdjusted = patches.length > 0 || Boolean(properties.IgnoreFields?.length);
  const floats = new Set<string>();
  let content = contentOf(step, sources);
  const mayDraw = mentions(chart, DRAWS);
  if (!isAdjusted && !mayDraw && !mayWantFloats(chart, composed)) return content;

  let plain: KubeObject[] = [];
  for (let round = 0; round < MOST_RENDERINGS; round++) {
    const { objects, evidence } = await look(operation, content);
    const wanted = floatsWanted(evidence, chart, composed).filter((digits) => !floats.has(digits));
    plain = objects;
    if (wanted.length === 0) break;
    for (const digits of wanted) floats.add(digits);
    content = contentOf(step, sources, floats);
  }
  const openers = mayDraw ? await openersAtRisk(release, plain) : [];
  const postRendered = async (draws?: Draws): Promise<Content> => {
    const { postRendererOf } = await import('../post-render/post-renderer.ts');
    const postRender = postRendererOf(release, content, { floats, plain, openers, draws });
    return { ...content, call: { ...content.call, postRender } };
  };
  const fitted = isAdjusted || floats.size > 0 || openers.length > 0 ? await postRendered() : content;
  const draws = mayDraw ? await earlierDraws(operation, fitted, plain) : undefined;
  return draws ? postRendered(draws) : fitted;
}

/** Undefined unless the same inputs are deployed, and now render as something else. */
async function earlierDraws(
  operation: HelmOperation,
  content: Content,
  plain: KubeObject[],
): Promise<Draws | undefined> {
  const record = await revisionOfSameInputs(operation, content);
  if (!record) return undefined;
  const { release } = operation;
  const deployed = [...(await release.objectsIn(record.manifest)), ...(await release.objectsOfHooks(record.hooks))];
  const first = content.call.postRender ? (await look(operation, content)).objects : plain;
  if (canonicalJson(first) === canonicalJson(deployed)) return undefined;
  const twins = [first, (await look(operation, content)).objects];
  return twins.every((objects) => objects.length > 0) ? { twins, deployed } : undefined;
}

/** A Secret that the release has already is the chart's to change, as under Helm. */
async function openersAtRisk(release: Release, plain: KubeObject[]): Promise<Opener[]> {
  const secrets = without(
    secretsForData(plain),
    await release.objectsOf(release.history.filter(hasWorked).slice(0, 1)),
  );
  const found = await readMany(release.client, secrets.map(refOf));
  return secrets.flatMap((rendered) => {
    const live = found.get(keyOf(refOf(rendered)));
    return live && wouldOverwrite({ rendered, live }) ? [{ rendered, live }] : [];
  });
}

/** A failure is only evidence here. If it lasts, the real run reports it. */
async function look(operation: HelmOperation, content: Content): Promise<{ objects: KubeObject[]; evidence: string }> {
  try {
    const rendered = await render(operation, content);
    const objects = [...rendered.objects, ...(await operation.release.objectsOfHooks(rendered.hooks))];
    const secrets = objects.filter((object) => groupKind(object) === 'Secret');
    const texts = [...stringsIn(objects), ...secrets.flatMap(secretTexts)];
    return { objects, evidence: texts.join('\n') };
  } catch (error) {
    if (isFinal(error)) return { objects: [], evidence: error.message };
    throw error;
  }
}
