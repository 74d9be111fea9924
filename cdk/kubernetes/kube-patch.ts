import { Construct } from 'constructs';
import { kubePatch } from '../../lambdas/contract/kube-patch.ts';
import { mistake, type PropNames, warnOfUnknownProps } from '../mistake.ts';
import { addCustomResource } from './custom-resource.ts';
import { toJsonText } from './json-text.ts';
import { plainData } from './plain-data.ts';
import { type KubeResourceProps, RESOURCE_PROPS } from './props.ts';

export interface KubePatchProps extends KubeResourceProps {
  /** The object, as kubectl names it: `deployment/coredns`. */
  readonly name: string;
  /** An object; a list of operations for `json`; or either as YAML or JSON text. */
  readonly patch: string | object;
  /**
   * A patch of the same type to send on Delete.
   * @default - what `patch` overwrote is put back
   */
  readonly restorePatch?: string | object;
  /**
   * As in `kubectl patch --type`.
   * @default 'strategic'
   */
  readonly patchType?: 'strategic' | 'merge' | 'json';
  /**
   * Where the overwritten values are kept.
   * @default - the provider's
   */
  readonly stateNamespace?: string;
}

const PROPS: PropNames<KubePatchProps> = {
  ...RESOURCE_PROPS,
  name: true,
  patch: true,
  restorePatch: true,
  patchType: true,
  stateNamespace: true,
};

/** Patches an object that the stack does not own, and restores what it overwrote on update and delete. */
export class KubePatch extends Construct {
  /** The patched object's API path. */
  readonly ref: string;

  constructor(scope: Construct, id: string, props: KubePatchProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    this.ref = addCustomResource(this, kubePatch, props, {
      Name: props.name,
      Patch: patchText(this, 'patch', props.patch, props.patchType),
      RestorePatch: patchText(this, 'restorePatch', props.restorePatch, props.patchType),
      PatchType: props.patchType,
      StateNamespace: props.stateNamespace ?? props.provider?.stateNamespace,
    }).ref;
  }
}

export function patchText(
  scope: Construct,
  name: string,
  patch?: string | object,
  patchType?: string,
): string | undefined {
  if (typeof patch !== 'object') return patch;
  if (Array.isArray(patch) !== (patchType === 'json')) {
    throw mistake(scope, `${name} must be a list of operations with patchType "json", and an object otherwise`);
  }
  return toJsonText(scope, plainData(scope, name, patch));
}
