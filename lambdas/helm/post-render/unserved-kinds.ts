// Helm's dry run, which alone can `lookup`, refuses a kind that is not served yet. So such objects are kept from it.
import { type KubeObject, keyOf, refOf } from '../../kube/object.ts';
import { editDocuments } from '../release/documents.ts';
import type { Release } from '../release/release.ts';
import { withLastLineFeeds } from './post-renderer.ts';
import type { PostRenderer } from './relay.ts';

/** Helm 4 puts it on what it gives a post-renderer, and takes it off what comes back. */
const FILE_ANNOTATION = 'postrenderer.helm.sh/postrender-filename';

/** `withheld` fills as Helm runs `postRender`. `plain` is as near as we have to what the chart renders with none. */
export function withholdingUnserved(
  release: Release,
  first: PostRenderer | undefined,
  plain: KubeObject[],
): { postRender: PostRenderer; withheld: KubeObject[] } {
  const twins = new Map(plain.map((object) => [keyOf(refOf(object)), object]));
  const withheld: KubeObject[] = [];
  const postRender: PostRenderer = async (stream) =>
    editDocuments(release, (await first?.(stream)) ?? stream, async (rendered) => {
      for (const one of rendered) {
        if (!one.object) continue;
        const twin = first ? undefined : twins.get(keyOf(refOf(one.object)));
        one.object = withLastLineFeeds(one.object, twin) as KubeObject;
        if (await release.client.discovery.find(one.object)) continue;
        const { [FILE_ANNOTATION]: _file, ...annotations } = one.object.metadata.annotations ?? {};
        withheld.push({ ...one.object, metadata: { ...one.object.metadata, annotations } });
        one.object = undefined;
      }
    });
  return { postRender, withheld };
}
