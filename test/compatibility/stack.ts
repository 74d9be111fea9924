// The stack of one scenario. Its ids are the same in every run, and so are the names that derive from them.
import { ACCOUNT_ID, DEFAULT_CLUSTER_NAME, REGION } from '../../cli/sandbox/index.ts';
import { routeOf } from '../../lambdas/contract/routing.ts';
import { Resource } from '../support/cloudformation.ts';

const uuid = (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;

export class Stack {
  /** Every request so far, as `{event, requestedAt, physicalId}`. */
  requests;
  /** By logical id. */
  resources = {};
  #h;
  #isRecording;

  /** The stack and its namespace have one name. With `requests`, it goes on from where those left it. */
  constructor(h, name, requests = []) {
    this.#h = h;
    this.#isRecording = requests.length === 0;
    this.name = name;
    this.requests = requests;
    for (const { event, physicalId } of requests) {
      const resource = this.resource(event.LogicalResourceId, event.ResourceType);
      resource.properties = event.ResourceProperties;
      resource.previous = event.OldResourceProperties ?? resource.previous;
      resource.physicalId = physicalId ?? resource.physicalId;
    }
  }

  resource(LogicalResourceId, ResourceType = 'Custom::KubeManifest') {
    const StackId = `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${this.name}/${uuid(0)}`;
    const isHelper = routeOf(ResourceType).runsIn === 'helpers';
    const place = isHelper ? {} : { ClusterName: DEFAULT_CLUSTER_NAME, Namespace: this.name };
    this.resources[LogicalResourceId] ??= new Resource(
      { StackId, LogicalResourceId, ResourceType },
      (event) => this.#send(event),
      (properties) => ({ ...place, ...properties }),
    );
    return this.resources[LogicalResourceId];
  }

  /** A late copy of an earlier request. */
  replay(index) {
    const { event, requestedAt } = this.requests.at(index);
    return this.#h.send(event, { requestedAt: new Date(requestedAt) });
  }

  async #send(event) {
    const RequestId = this.#isRecording ? uuid(this.requests.length + 1) : event.RequestId;
    const request = { event: { ...event, RequestId }, requestedAt: Date.now() };
    this.requests.push(request);
    const answer = await this.replay(-1);
    request.physicalId = answer.PhysicalResourceId;
    return answer;
  }
}
