// Someone else who uses the cluster, between deployments and during them.
//
// No provider can save what arrives between its look and its delete: Kubernetes has no precondition on a namespace's
// content or an object's dependents, and Helm sends none at all. So the outsider acts only while no request or prune is running,
// or while the proxy holds the first write of the only one, which comes before any decision to delete. The exception is
// remaking an object under a manifest's hands. A precondition does guard against that, so it happens at any write.
import { installByHand, objectFor } from '../objects.ts';
import { isConfigMap, isHandMade, isNamespace, isRelease, isTheirs, releaseName } from './history.ts';

export class Outsider {
  /** All that the outsider has made, by name, as it was made. */
  made = new Map();
  /** The names of our things that the outsider has remade. */
  remade = new Set();
  /** The names of our things that cannot go without taking something foreign along. */
  loadBearing = new Set();
  #acts = [];
  #events = 0;
  #lane;
  #cluster;

  constructor(lane, cluster) {
    [this.#lane, this.#cluster] = [lane, cluster];
  }

  /** Makes by hand what the next template is about to adopt. */
  async prepare(next, acts) {
    [this.#acts, this.#events] = [acts, 0];
    for (const [id, things] of Object.entries(next)) {
      for (const name of Object.keys(things).filter((name) => isTheirs(name) && !this.made.has(name))) {
        if (isHandMade(id)) await this.#install(releaseName(id), name);
        else await this.#create(name);
      }
    }
  }

  async beforeEvent({ LogicalResourceId }, { isAlone, comesTwice, holdWrite, note }) {
    const number = this.#events++;
    for (const act of isAlone ? this.#acts.filter(({ event }) => event === number) : []) {
      const isRemake = act.what === 'remake';
      const carryOut = async () => {
        const target = await this.#carryOut(act);
        if (target) note(`${act.what}: ${target}`);
      };
      if (!act.write || comesTwice || (isRemake && isRelease(LogicalResourceId))) await carryOut();
      else holdWrite(isRemake ? act.write : 1, () => this.#inTurn(carryOut));
    }
  }

  /** Two acts may fall on one write. */
  #turn = Promise.resolve();
  #inTurn(act) {
    this.#turn = this.#turn.then(act);
    return this.#turn;
  }

  /** Gives the name of what was acted on, if there was something. */
  async #carryOut({ what, target }) {
    const live = await this.#cluster.survivors();
    const ours = [...live.keys()].filter((name) => /^(x|space)\d/.test(name) && !this.made.has(name)).sort();
    const spaces = what === 'move in' ? ours.filter(isNamespace) : [];
    // Deleting an object with a claim on it would be the outsider's own doing.
    const maps = ours.filter((name) => isConfigMap(name) && !this.loadBearing.has(name));
    const candidates = spaces.length > 0 ? spaces : maps;
    const name = candidates[target % candidates.length];
    if (!name) return undefined;
    const object = live.get(name);
    const number = this.made.size;

    if (what === 'remake') {
      await this.#cluster.h.kube.request('DELETE', `${this.#cluster.collectionOf(name)}/${name}`);
      this.remade.add(name);
      await this.#create(name);
      return name;
    }
    this.loadBearing.add(name);
    if (isNamespace(name)) {
      await this.#create(`tenant${target % 3 ? '' : '-volume'}${number}`, { namespace: object.metadata.name });
    } else {
      // As an operator does it: directly, or through an object of its own.
      const owner = target % 2 ? object : await this.#create(`middle${number}`, { owner: object });
      await this.#create(`hung-volume${number}`, { owner });
    }
    return name;
  }

  async #create(name, { namespace, owner } = {}) {
    const object = objectFor(name, { theirs: 'set' });
    const { name: ownerName, uid } = owner?.metadata ?? {};
    object.metadata.ownerReferences = owner && [{ apiVersion: 'v1', kind: 'ConfigMap', name: ownerName, uid }];
    const path = `${this.#cluster.collectionOf(name, namespace)}?fieldManager=kubectl-create`;
    const { status, body } = await this.#cluster.h.kube.request('POST', path, object);
    if (status === 201) this.made.set(name, body);
    // A write of ours that was under way may have taken the name again.
    else if (status !== 409) throw new Error(`The outsider could not make ${name}: ${body.message}`);
    return body;
  }

  async #install(release, name) {
    await installByHand(this.#lane, this.#cluster.home, release, [objectFor(name, { theirs: 'set' })]);
    this.made.set(name, await this.#cluster.h.get(`${this.#cluster.collectionOf(name)}/${name}`));
  }
}
