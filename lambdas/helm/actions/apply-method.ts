// Server-side or client-side apply. Helm 3 knows only the second.
import type { HelmReleaseProperties } from '../../contract/helm-release.ts';
import type { HelmCall } from '../command.ts';
import type { ReleaseRecord } from '../release/records.ts';

// With server-side apply the API server checks every field. Helm's own check would only double the time of a run.
const SERVER_SIDE = ['--server-side=true', '--force-conflicts', '--disable-openapi-validation'];

/** A release from Helm 3 stays with client-side apply, which accepts charts that server-side apply refuses. */
export function wantsServerSide(
  { ServerSideApply }: HelmReleaseProperties,
  previous: ReleaseRecord | undefined,
): boolean {
  return ServerSideApply ?? (previous === undefined || previous.apply_method === 'ssa');
}

export function applyMethodOf(
  { ServerSideApply }: HelmReleaseProperties,
  isServerSide: boolean,
): Pick<HelmCall, 'helm4Flags' | 'needsHelm4'> {
  return {
    helm4Flags: isServerSide ? SERVER_SIDE : ['--server-side=false'],
    needsHelm4: ServerSideApply ? 'ServerSideApply: true' : undefined,
  };
}
