// Tells the fields that a person wrote from those that the cluster or a controller added.
import type { Json } from '../../../lambdas/contract/json.ts';
import { lastApplied, managersOf, type PathStep } from '../../../lambdas/kube/apply/managed-fields.ts';
import type { KubeObject } from '../../../lambdas/kube/object.ts';
import { valueOnPath } from './paths.ts';

/** Field managers that write whole manifests, and those with which people edit one. */
const DEPLOYS = /^(kubectl(-client-side-apply|-create|-replace)?|helm|cfn-kube)$|terraform|hashicorp|pulumi/i;
const EDITS = /^(kubectl-(?!rollout)|k9s|curl|mozilla|dashboard|headlamp)/i;

export class Authors {
  readonly #live: KubeObject;
  readonly #lastApplied: Json | undefined;
  /** Where no known tool made the object, the manager of most of its fields did. */
  readonly #maker: string | undefined;

  constructor(live: KubeObject) {
    this.#live = live;
    this.#lastApplied = lastApplied(live);
    const entries = (live.metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
    const size = ({ fieldsV1 }: (typeof entries)[number]): number => JSON.stringify(fieldsV1 ?? {}).length;
    const isMadeByTool = entries.some(({ manager = '' }) => DEPLOYS.test(manager));
    this.#maker = isMadeByTool ? undefined : entries.toSorted((a, b) => size(b) - size(a))[0]?.manager;
  }

  /** Whether anything shows that a person wrote the field. Adoption removes such a field if the template lacks it. */
  wrote(path: PathStep[]): boolean {
    const managers = managersOf(this.#live, path);
    return managers.some((manager) => this.#isAuthor(manager)) || valueOnPath(this.#lastApplied, path) !== undefined;
  }

  /** Whether only controllers wrote the field. It stays in the cluster when the template lacks it. */
  isControllers(path: PathStep[]): boolean {
    return managersOf(this.#live, path).length > 0 && !this.wrote(path);
  }

  /** Whether the file that `kubectl apply` was given lacks the field. */
  wasNotApplied(path: PathStep[]): boolean {
    return this.#lastApplied !== undefined && valueOnPath(this.#lastApplied, path) === undefined;
  }

  #isAuthor(manager: string): boolean {
    return manager === this.#maker || DEPLOYS.test(manager) || EDITS.test(manager);
  }
}
