// The files and secrets that a history's properties refer to. Each has one place, which later content overwrites.
import { hash } from 'node:crypto';
import { jsonReply } from '../../../../cli/sandbox/http.ts';
import { packChart } from '../../../lambdas/helm/support/charts.ts';
import { objectFor, RENDERS_OBJECTS } from '../objects.ts';

const INTRUDER = objectFor('intruder', { value: 'none' });

export class Sources {
  #secrets = new Map();
  #server;

  constructor({ h, chart }) {
    this.#server = chart;
    h.aws.serve('secretsmanager', ({ body }) => {
      const SecretString = this.#secrets.get(JSON.parse(body).SecretId);
      return SecretString ? jsonReply(200, { SecretString }) : jsonReply(400, { __type: 'ResourceNotFoundException' });
    });
  }

  /** Gives the reference to it. */
  storeSecret(name, value) {
    this.#secrets.set(name, value);
    return `{{cfn-kube:secretsmanager:${name}}}`;
  }

  /** Gives the properties that name it. */
  storeManifest(name, items) {
    const text = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    this.#server.files.set(`/${name}.json`, text);
    return { Url: `${this.#server.url}/${name}.json`, Sha256: hash('sha256', text) };
  }

  /** Makes all of them `change` or `vanish`, and returns the way back. */
  disturb(how) {
    const { files } = this.#server;
    const saved = [files, this.#secrets].map((store) => [store, new Map(store)]);
    if (how === 'vanish') for (const [store] of saved) store.clear();
    if (how === 'change') {
      for (const name of this.#secrets.keys()) this.#secrets.set(name, 'rotated');
      for (const path of files.keys()) files.set(path, JSON.stringify(INTRUDER));
      files.set('/app.tgz', packChart({ 'templates/all.yaml': RENDERS_OBJECTS, 'templates/new.yaml': INTRUDER }));
    }
    return () => {
      for (const [store, entries] of saved) for (const entry of entries) store.set(...entry);
    };
  }
}
