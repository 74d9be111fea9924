// What an error of Helm's means, and what the user can do about it.
import { isNotAdmitted, sizeRemedy, WebhookDown } from '../../kube/client/api-failure.ts';
import { isBuiltIn } from '../../kube/object.ts';
import { Failure, TransientFailure } from '../../runtime/errors.ts';
import { CLIENT_SIDE_REMEDY, ONLY_SERVER_SIDE, RECREATE_REMEDY } from '../objects/dry-run.ts';
import type { HelmOperation, Release } from '../release/release.ts';
import { typeRemedy } from '../values/suspects.ts';
import type { Content } from './content.ts';
import type { UnfinishedHook } from './hooks.ts';

const PASSING_TROUBLE =
  /cluster unreachable|connection (refused|reset)|i\/o timeout|handshake timeout|: (unexpected )?EOF|too many requests|unable to handle the request|an error on the server|etcdserver: (request timed out|leader changed)|failed calling webhook|the object has been modified|provide credentials|another operation .* is in progress/i;
const SCHEMA = /values don't meet the specifications of the schema/;
const UNREACHABLE_SCHEMA = /failing loading|Get "https?:|Could not read schema/;
const NOT_SERVED = /(?:for name: "([^"]*)".*?)?no matches for kind "([^"]+)" in version "([^"]+)"/;
const REMEDIES: [RegExp, string][] = [
  [/User ".*" cannot /, 'Grant this with an access policy or a role binding'],
  [ONLY_SERVER_SIDE, CLIENT_SIDE_REMEDY],
  [/immutable|updates to .* are forbidden|may not change/, RECREATE_REMEDY],
  [
    /is invalid|denied (the )?request|violates PodSecurity/,
    "Check the chart's values, or change the object with Patches",
  ],
];

export interface HelmError {
  /** In Helm's own words, which may quote secrets. */
  raw: string;
  /** The same, fit for a message. */
  masked: string;
  hook?: UnfinishedHook;
  /** Absent when a stored revision was applied. */
  content?: Content;
}

/** Admission refused one of the objects. Helm has gone on to apply the others, as it has after a WebhookDown. */
export class NotAdmitted extends Failure {}

export async function failureOf({ release }: HelmOperation, verb: string, error: HelmError): Promise<Failure> {
  const { masked, hook } = error;
  const fact = `${release.label}: ${hook ? `the ${hook.label}` : `the ${verb}`} failed`;
  // Waiting does not give a function a route to the host of a schema.
  if (PASSING_TROUBLE.test(masked) && !SCHEMA.test(masked)) {
    const Trouble = !hook && error.raw.includes('failed calling webhook') ? WebhookDown : TransientFailure;
    return new Trouble(`${fact}: ${masked}`, { patienceMs: 120_000 });
  }
  const [, name = '', kind, apiVersion] = NOT_SERVED.exec(masked) ?? [];
  if (kind && apiVersion) {
    const cause = await release.client.discovery.explainNotServed({ apiVersion, kind, name });
    const isRetired = isBuiltIn({ apiVersion }) && apiVersion.includes('beta');
    const age = isRetired ? ' The chart was made for an older Kubernetes, and that API has since been removed.' : '';
    return new Failure(`${fact}: ${cause}.${age} In a chart, that takes another Version, other values, or Patches`);
  }
  const causes = hook?.cause ? `${hook.cause}. Helm said: ${masked}` : masked;
  const remedy = remedyFor(error) ?? wayPastDeleteHook(release) ?? 'Check the chart and its values';
  const message = `${fact}: ${causes.replace(/\.$/, '')}. ${remedy}`;
  return !hook && isNotAdmitted(error.raw) ? new NotAdmitted(message) : new Failure(message);
}

/** A stack that has failed to delete takes no update, so no property can be the remedy. */
export function wayPastDeleteHook({ standsInFor }: Release): string | undefined {
  if (!standsInFor?.event.endsWith('-delete')) return undefined;
  return 'Mend that, or run "helm uninstall --no-hooks", and delete again. SkipDeleteHooks: true, deployed beforehand, avoids this';
}

function remedyFor({ raw, content }: HelmError): string | undefined {
  const aboutTypes = content && typeRemedy(raw, content);
  if (SCHEMA.test(raw)) {
    if (UNREACHABLE_SCHEMA.test(raw)) {
      return "The chart's values.schema.json refers to an address that cannot be read. Set SkipSchemaValidation: true";
    }
    return `${aboutTypes ?? 'Correct the values'}. If the schema is wrong, set SkipSchemaValidation: true`;
  }
  const aboutSize = sizeRemedy(raw);
  if (aboutSize && /\bcreate: failed to create: /.test(raw)) {
    return (
      'Helm keeps the chart, its values and its objects in one Secret, which may hold 1 MiB once compressed. Leave files out with .helmignore, ' +
      'or deploy its CRDs or subcharts as resources of their own'
    );
  }
  return aboutSize ?? aboutTypes ?? REMEDIES.find(([pattern]) => pattern.test(raw))?.[1];
}
