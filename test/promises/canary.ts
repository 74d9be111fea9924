// Makes secrets that are easy to recognise, and searches for them wherever they must never be.
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { startHarness, unique } from '../support/index.ts';

/** The text itself, and the three ways in which it can read inside longer base64. */
function formsOf(canary) {
  const aligned = [0, 1, 2].map((skip) => canary.slice(skip, skip + 18));
  return [canary.slice(0, 12), ...aligned.map(btoa)];
}

function filesIn(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));
}

function unpacked(base64) {
  const bytes = Buffer.from(base64, 'base64');
  return String(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes);
}

export async function startCanaryWatch() {
  const harness = await startHarness();
  const { aws, lambda, sandbox } = harness;
  const Namespace = await harness.namespace('canary');
  const canaries = [];

  // Helm behind a script that notes its arguments and environment.
  const notes = sandbox.makeFolder();
  const [script, commandLines] = [join(notes, 'helm'), join(notes, 'command-lines')];
  writeFileSync(commandLines, '');
  writeFileSync(
    script,
    `#!/bin/sh\n{ printf '%s\\n' "$*"; export -p; } >> '${commandLines}'\nexec '${join(sandbox.description.bin, 'helm')}' "$@"\n`,
  );
  chmodSync(script, 0o755);
  harness.redefine('helm', { env: { HELM_BIN: script } });

  /** A Secret that the template declares holds the canary by right, and so does Helm's own record of a release. */
  async function storedState() {
    const lists = ['configmaps', 'events', 'secrets'].map((plural) =>
      harness.get(`/api/v1/namespaces/${Namespace}/${plural}`),
    );
    return (await Promise.all(lists)).flatMap(({ kind, items }) =>
      items.flatMap(({ data, binaryData, ...rest }) => {
        if (kind !== 'SecretList')
          return [JSON.stringify([rest, data]), ...Object.values(binaryData ?? {}).map(unpacked)];
        return [JSON.stringify(rest), ...(rest.type.startsWith('cfn-kube') ? Object.values(data).map(unpacked) : [])];
      }),
    );
  }

  async function places() {
    const { invocations } = lambda;
    // An event holds the template's own properties; all else in it is ours.
    const withoutProperties = (key, value) => (key.endsWith('ResourceProperties') ? undefined : value);
    return {
      logs: lambda.logs.map(({ text }) => text),
      responses: harness.answers.map(({ raw }) => raw),
      checkpoints: invocations.map(({ event }) => JSON.stringify(JSON.parse(event), withoutProperties)),
      results: invocations.map(({ result }) => result?.payload ?? ''),
      'command lines': [readFileSync(commandLines, 'utf8')],
      'temporary files': [...new Set(invocations.map(({ tmpFolder }) => tmpFolder))].flatMap(filesIn),
      'stored state': await storedState(),
    };
  }

  return {
    harness,
    Namespace,
    common: { Namespace, StateNamespace: Namespace },
    commandLines: () => readFileSync(commandLines, 'utf8'),

    canary() {
      canaries.push(`k${randomBytes(12).toString('hex')}`);
      return canaries.at(-1);
    },

    async secretReference(SecretString) {
      const { Name } = await new SecretsManagerClient(aws.clientConfig).send(
        new CreateSecretCommand({ Name: unique('secret'), SecretString }),
      );
      return `{{resolve:secretsmanager:${Name}}}`;
    },

    async parameterReference(Value) {
      const Name = unique('parameter');
      await new SSMClient(aws.clientConfig).send(new PutParameterCommand({ Name, Value, Type: 'SecureString' }));
      return `{{resolve:ssm-secure:${Name}}}`;
    },

    /** Each sighting of a canary made since the last call, as `place: text around it`. `printed` is what commands gave. */
    async leaks(printed = {}) {
      const forms = canaries.splice(0).flatMap(formsOf);
      return Object.entries({ ...(await places()), ...printed }).flatMap(([place, texts]) =>
        texts.flatMap((text) => {
          const at = forms.map((form) => text.indexOf(form)).find((index) => index >= 0);
          return at === undefined ? [] : [`${place}: ${text.slice(Math.max(0, at - 160), at + 40)}`];
        }),
      );
    },
  };
}
