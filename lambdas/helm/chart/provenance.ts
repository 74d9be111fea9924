// Helm checks that a key of `Keyring` has signed the very bytes that we are about to give it.
import { Failure, isFinal, messageOf, TransientFailure } from '../../runtime/errors.ts';
import type { Scope } from '../../runtime/resource.ts';
import { runHelmOnFiles } from '../command.ts';
import type { Chart } from './archive.ts';
import { readKeyring } from './keyring.ts';
import type { Pulled } from './pulled.ts';

const SIGN_IT = 'Sign it with "helm package --sign" and publish its .prov file with it';
const REMEDIES: [RegExp, string][] = [
  [/unknown entity/, "Add the signer's public key to Keyring, if you trust it"],
  [/keyring/i, 'Give Keyring as "gpg --export --armor" prints it'],
];

/** `what` is such as `the chart web`. */
export async function verifyChart(
  scope: Scope,
  { pulled, chart, what }: { pulled: Pulled; chart: Chart; what: string },
  keys: string,
): Promise<void> {
  const keyring = readKeyring(keys);
  const refused = `Keyring does not vouch for ${what}`;
  const provenance = await pulled.provenance().catch((error) => {
    throw isFinal(error) ? new Failure(`${refused}: ${messageOf(error)}. ${SIGN_IT}`, { cause: error }) : error;
  });

  // A signature is for a file name, which `helm package` makes of these two.
  const [name, version] = [chart.name, String(chart.metadata.version)];
  if (!/^\w[\w.+-]{0,200}$/.test(`${name}-${version}`))
    throw new Failure(`${refused}: its Chart.yaml has no valid name and version. ${SIGN_IT}`);
  const { ending, error } = await runHelmOnFiles(scope, (folder) => {
    folder.write(`signed/${name}-${version}.tgz.prov`, provenance);
    const archive = folder.write(`signed/${name}-${version}.tgz`, pulled.bytes);
    return ['verify', `--keyring=${folder.write('keyring.gpg', keyring)}`, '--', archive];
  });
  if (ending === 'failed') {
    const remedy = REMEDIES.find(([pattern]) => pattern.test(error))?.[1];
    throw new Failure(`${refused}: ${error}. ${remedy ?? 'Do not install it until its publisher has signed it again'}`);
  }
  if (ending !== 'succeeded') {
    scope.clock.pauseIfDue(`checking the signature of ${what}`);
    throw new TransientFailure(`Helm could not check the signature of ${what}: ${error}`);
  }

  // Or the source could pass off anything else that this key has ever signed.
  const bare = (text: string): string => text.replace(/^v/, '');
  if ((pulled.name ?? name) !== name || bare(pulled.version ?? version) !== bare(version)) {
    const offered = [pulled.name, pulled.version].filter(Boolean).join(' ');
    throw new Failure(`${refused}: it is offered as ${offered}, but signed as ${name} ${version}. Check its source`);
  }
}
