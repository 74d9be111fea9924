// Classic load balancers, newer ones and target groups, in one shape.
import { isGone } from './network.ts';
import { allPages, inBatches } from './paging.ts';
import { type AwsCall, awsErrorCode, callAws, type Timed } from './sdk.ts';

const MOST_PER_DESCRIBE_TAGS = 20;
const GONE = /^(LoadBalancer|AccessPoint|TargetGroup)NotFound/;

export interface Tag {
  Key?: string;
  Value?: string;
}

export interface Balancing {
  /** An ARN, or a classic load balancer's name. */
  id: string;
  tags: Tag[];
  /** False while it is in use. */
  remove(): Promise<boolean>;
}

interface Listed {
  id?: string;
  vpc?: string;
}
type TagsById = Map<string | undefined, Tag[] | undefined>;

export async function classicLoadBalancers(scope: Timed, vpcId: string | undefined): Promise<Balancing[]> {
  const elb = await import('./clients/elb.ts');
  const call = <T>(
    about: AwsCall,
    send: (client: InstanceType<typeof elb.ElasticLoadBalancingClient>) => Promise<T>,
  ): Promise<T> => callAws(scope, about, (config) => send(new elb.ElasticLoadBalancingClient(config)));
  const listed = await allPages(async (Marker) => {
    const page = await call(reading('LoadBalancers'), (client) =>
      client.send(new elb.DescribeLoadBalancersCommand({ Marker })),
    );
    const items = page.LoadBalancerDescriptions?.map((item) => ({ id: item.LoadBalancerName, vpc: item.VPCId }));
    return { items, next: page.NextMarker };
  });
  const readTags = async (LoadBalancerNames: string[]): Promise<TagsById> => {
    const output = await call(reading('Tags'), (client) =>
      client.send(new elb.DescribeTagsCommand({ LoadBalancerNames })),
    );
    return new Map(output.TagDescriptions?.map((item) => [item.LoadBalancerName, item.Tags]));
  };
  return withTags(listed, vpcId, readTags, (id) =>
    call(deleting('LoadBalancer', id), (client) =>
      client.send(new elb.DeleteLoadBalancerCommand({ LoadBalancerName: id })),
    ),
  );
}

export async function loadBalancers(scope: Timed, vpcId: string | undefined): Promise<Balancing[]> {
  const listed = await allPages(async (Marker) => {
    const page = await callV2(scope, reading('LoadBalancers'), (client, elb) =>
      client.send(new elb.DescribeLoadBalancersCommand({ Marker })),
    );
    return {
      items: page.LoadBalancers?.map((item) => ({ id: item.LoadBalancerArn, vpc: item.VpcId })),
      next: page.NextMarker,
    };
  });
  return withTags(
    listed,
    vpcId,
    (ids) => readTagsV2(scope, ids),
    (id) =>
      callV2(scope, deleting('LoadBalancer', id), (client, elb) =>
        client.send(new elb.DeleteLoadBalancerCommand({ LoadBalancerArn: id })),
      ),
  );
}

export async function targetGroups(scope: Timed, vpcId: string | undefined): Promise<Balancing[]> {
  const listed = await allPages(async (Marker) => {
    const page = await callV2(scope, reading('TargetGroups'), (client, elb) =>
      client.send(new elb.DescribeTargetGroupsCommand({ Marker })),
    );
    return {
      items: page.TargetGroups?.map((item) => ({ id: item.TargetGroupArn, vpc: item.VpcId })),
      next: page.NextMarker,
    };
  });
  return withTags(
    listed,
    vpcId,
    (ids) => readTagsV2(scope, ids),
    (id) =>
      callV2(scope, deleting('TargetGroup', id), (client, elb) =>
        client.send(new elb.DeleteTargetGroupCommand({ TargetGroupArn: id })),
      ),
  );
}

async function withTags(
  listed: Listed[],
  vpcId: string | undefined,
  readTags: (ids: string[]) => Promise<TagsById>,
  remove: (id: string) => Promise<unknown>,
): Promise<Balancing[]> {
  const ids = listed.flatMap(({ id, vpc }) => (id && (!vpcId || vpc === vpcId) ? [id] : []));
  const batches = inBatches(ids, MOST_PER_DESCRIBE_TAGS);
  const found: Balancing[] = [];
  for (const batch of batches) {
    const tags = await readTags(batch).catch(unlessGone);
    // One that has vanished since the listing fails its whole batch, so the others are asked for one by one.
    if (!tags && batch.length > 1) batches.push(...inBatches(batch, 1));
    for (const id of tags ? batch : []) {
      const inUse = ['ResourceInUse', 'ResourceInUseException'];
      found.push({ id, tags: tags?.get(id) ?? [], remove: () => isGone(remove(id).catch(unlessGone), [], inUse) });
    }
  }
  return found;
}

function unlessGone(error: unknown): undefined {
  if (GONE.test(awsErrorCode(error) ?? '')) return undefined;
  throw error;
}

async function readTagsV2(scope: Timed, ResourceArns: string[]): Promise<TagsById> {
  const output = await callV2(scope, reading('Tags'), (client, elb) =>
    client.send(new elb.DescribeTagsCommand({ ResourceArns })),
  );
  return new Map(output.TagDescriptions?.map((item) => [item.ResourceArn, item.Tags]));
}

type V2Module = typeof import('./clients/elb-v2.ts');

async function callV2<T>(
  scope: Timed,
  about: AwsCall,
  send: (client: InstanceType<V2Module['ElasticLoadBalancingV2Client']>, elb: V2Module) => Promise<T>,
): Promise<T> {
  const elb = await import('./clients/elb-v2.ts');
  return callAws(scope, about, (config) => send(new elb.ElasticLoadBalancingV2Client(config), elb));
}

const service = 'Elastic Load Balancing';

function reading(what: string): AwsCall {
  return {
    service,
    action: `elasticloadbalancing:Describe${what}`,
    resource: '*',
    doing: 'list load balancers and target groups',
  };
}

function deleting(what: string, id: string): AwsCall {
  const remedies = { OperationNotPermittedException: 'Turn off its deletion protection, then delete the stack again' };
  return { service, action: `elasticloadbalancing:Delete${what}`, resource: id, doing: `delete ${id}`, remedies };
}
