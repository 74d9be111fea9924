// Decides how Helm is given a chart: which integers go as floats, and whether it needs our post-renderer. Where either
// is in question, the chart is first rendered as it is.
import { stringsIn } from '../../contract/json.ts';
import { readMany } from '../../kube/client/read-many.ts';
import { groupKind, type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { secretTexts } from '../../kube/secret-texts.ts';
import { isFinal } from '../../runtime/errors.ts';
import { mentions } from '../chart/archive.ts';
import { without } from '../objects/live.ts';
import { DRAWS, type Opener, secretsForData, wouldOverwrite } from '../post-render/drawn-values.ts';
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
  if (!isAdjusted && floats.size === 0 && openers.length === 0) return content;
  const { postRendererOf } = await import('../post-render/post-renderer.ts');
  const postRender = postRendererOf(release, content, { floats, plain, openers });
  return { ...content, call: { ...content.call, postRender } };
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
    const hooks = await operation.release.objectsIn(rendered.hooks.map(({ manifest }) => manifest).join('\n---\n'));
    const objects = [...rendered.objects, ...hooks];
    const secrets = objects.filter((object) => groupKind(object) === 'Secret');
    const texts = [...stringsIn(objects), ...secrets.flatMap(secretTexts)];
    return { objects, evidence: texts.join('\n') };
  } catch (error) {
    if (isFinal(error)) return { objects: [], evidence: error.message };
    throw error;
  }
}
