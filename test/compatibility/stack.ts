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
  /** What DescribeStacks says of it. */
  status;
  #h;
  #isRecording;

  /** The stack and its namespace have one name. With `requests`, it goes on from where those left it. */
  constructor(h, name, requests = []) {
    this.#h = h;
    this.#isRecording = requests.length === 0;
    this.name = name;
    this.status = h.stack({ id: `arn:aws:cloudformation:${REGION}:${ACCOUNT_ID}:stack/${name}/${uuid(0)}` });
    this.requests = requests;
    for (const { event, physicalId } of requests) {
      if (event.RequestType === 'Update') this.status.begin();
      const resource = this.resource(event.LogicalResourceId, event.ResourceType);
      resource.properties = event.ResourceProperties;
      resource.previous = event.OldResourceProperties ?? resource.previous;
      resource.physicalId = physicalId ?? resource.physicalId;
    }
  }

  resource(LogicalResourceId, ResourceType = 'Custom::KubeManifest') {
    const isHelper = routeOf(ResourceType).runsIn === 'helpers';
    const place = isHelper ? {} : { ClusterName: DEFAULT_CLUSTER_NAME, Namespace: this.name };
    this.resources[LogicalResourceId] ??= new Resource(
      { StackId: this.status.id, LogicalResourceId, ResourceType },
      (event) => this.#send(event),
      (properties) => ({ ...place, ...properties }),
    );
    return this.resources[LogicalResourceId];
  }

  /** An update of the stack that commits. `cleanUp` sends the Deletes of its last phase. */
  async deploy(work, cleanUp = () => {}) {
    this.status.begin();
    await work();
    await this.commit(cleanUp);
  }

  async commit(cleanUp = () => {}) {
    this.status.set('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
    await cleanUp();
    await this.status.commit();
  }

  /** Rolls back the update that is under way. */
  async rollBack(work, cleanUp = () => {}) {
    this.status.rollBack();
    await work();
    this.status.set('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS');
    await cleanUp();
    this.status.set('UPDATE_ROLLBACK_COMPLETE');
    await this.status.idle();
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
