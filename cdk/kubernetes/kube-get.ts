import { Construct } from 'constructs';
import { kubeGet } from '../../lambdas/contract/kube-get.ts';
import { addCustomResource } from './custom-resource.ts';
import type { KubeResourceProps } from './props.ts';

export interface KubeGetProps extends KubeResourceProps {
  /** The object, as kubectl names it: `svc/web`. */
  readonly name: string;
  /** In kubectl's dialect: `{.status.loadBalancer.ingress[0].hostname}`. */
  readonly jsonPath: string;
}

/** Waits for a field of any object to have a value. It is read again only when a property changes. */
export class KubeGet extends Construct {
  readonly value: string;

  constructor(scope: Construct, id: string, props: KubeGetProps) {
    super(scope, id);
    const resource = addCustomResource(this, kubeGet, props, { Name: props.name, JsonPath: props.jsonPath });
    this.value = resource.getAttString('Value');
  }
}
