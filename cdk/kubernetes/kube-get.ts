import { Construct } from 'constructs';
import { kubeGet } from '../../lambdas/contract/kube-get.ts';
import { type PropNames, warnOfUnknownProps } from '../mistake.ts';
import { addCustomResource } from './custom-resource.ts';
import { type KubeResourceProps, RESOURCE_PROPS } from './props.ts';
import { warnIfInOutput } from './secrets.ts';

export interface KubeGetProps extends KubeResourceProps {
  /** The object, as kubectl names it: `svc/web`. */
  readonly name: string;
  /** In kubectl's dialect: `{.status.loadBalancer.ingress[0].hostname}`. */
  readonly jsonPath: string;
}

const PROPS: PropNames<KubeGetProps> = {
  ...RESOURCE_PROPS,
  name: true,
  jsonPath: true,
};

/** Waits for a field of any object to have a value. It is read again only when a property changes, such as `triggers`. */
export class KubeGet extends Construct {
  /** The field's value. A Secret's is marked NoEcho. */
  readonly value: string;

  constructor(scope: Construct, id: string, props: KubeGetProps) {
    super(scope, id);
    warnOfUnknownProps(this, props, PROPS);
    const resource = addCustomResource(this, kubeGet, props, { Name: props.name, JsonPath: props.jsonPath });
    if (/^secrets?(\.v1\.?)?(\/|\s|$)/i.test(props.name)) warnIfInOutput(resource, 'Value');
    this.value = resource.getAttString('Value');
  }
}
