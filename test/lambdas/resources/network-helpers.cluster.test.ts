import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { describe, expect, test } from '@jest/globals';
import { eventually, newStackId, reasonOf, startHarness, succeeds, unique } from '../../support/index.ts';

// As ES modules, these large clients take Jest several seconds to scan.
const require = createRequire(import.meta.url);
const { EC2 } = require('@aws-sdk/client-ec2');
const { ElasticLoadBalancing } = require('@aws-sdk/client-elastic-load-balancing');
const { ElasticLoadBalancingV2 } = require('@aws-sdk/client-elastic-load-balancing-v2');

const { aws, resource, lambda } = await startHarness({ timeoutSeconds: 20 });
const { stacks } = aws;
const [ec2, classic, elb] = [EC2, ElasticLoadBalancing, ElasticLoadBalancingV2].map(
  (Client) => new Client(aws.clientConfig),
);
const operations = [];
aws.observe(({ operation }) => operations.push(operation));

const tagList = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));

async function newVpc() {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  const subnet = async (zone, at) =>
    (await ec2.createSubnet({ VpcId, CidrBlock: `10.0.${at}.0/24`, AvailabilityZone: `us-east-1${zone}` })).Subnet
      .SubnetId;
  const Subnets = [await subnet('a', 0), await subnet('b', 1)];
  const tagged = async (id, tags) => {
    if (Object.keys(tags).length > 0) await ec2.createTags({ Resources: [id], Tags: tagList(tags) });
    return id;
  };
  const Filters = [{ Name: 'vpc-id', Values: [VpcId] }];
  return {
    VpcId,
    Subnets,
    group: async (tags = {}) =>
      tagged((await ec2.createSecurityGroup({ VpcId, GroupName: unique('group'), Description: 'test' })).GroupId, tags),
    eni: async ({ tags = {}, ...input }) =>
      tagged(
        (await ec2.createNetworkInterface({ SubnetId: Subnets[0], ...input })).NetworkInterface.NetworkInterfaceId,
        tags,
      ),
    enis: async () =>
      (await ec2.describeNetworkInterfaces({ Filters })).NetworkInterfaces.map((item) => item.NetworkInterfaceId),
    groups: async () => (await ec2.describeSecurityGroups({ Filters })).SecurityGroups,
    /** Returns the way to detach it. */
    async attach(NetworkInterfaceId) {
      const { Instances } = await ec2.runInstances({
        ImageId: 'ami-12345678',
        MinCount: 1,
        MaxCount: 1,
        SubnetId: Subnets[0],
      });
      const { AttachmentId } = await ec2.attachNetworkInterface({
        NetworkInterfaceId,
        InstanceId: Instances[0].InstanceId,
        DeviceIndex: 1,
      });
      return () => ec2.detachNetworkInterface({ AttachmentId });
    },
  };
}

describe('Custom::LambdaCleanup', () => {
  const described = (name) => `AWS Lambda VPC ENI-${name}-${randomUUID()}`;
  const created = async (properties) => {
    const cleanup = resource('Custom::LambdaCleanup');
    await succeeds(cleanup.create(properties));
    return cleanup;
  };

  test("deletes its functions' available interfaces, on whatever page, and nobody else's", async () => {
    const [vpc, name] = [await newVpc(), unique('fn')];
    await vpc.eni({ Description: described(name) });
    await vpc.eni({ Description: `AWS Lambda VPC ENI-${name}` });
    const others = [await vpc.eni({ Description: described(`${name}-2`) }), await vpc.eni({ Description: name })];
    const cleanup = await created({
      Region: 'us-east-1',
      LambdaFunctionNames: [`arn:aws:lambda:us-east-1:123456789012:function:${name}`],
    });
    const body =
      '<DescribeNetworkInterfacesResponse><networkInterfaceSet/><nextToken>more</nextToken></DescribeNetworkInterfacesResponse>';
    let isPaging = true;
    aws.serve('ec2', (call) =>
      isPaging && call.operation === 'DescribeNetworkInterfaces' && !call.body.includes('NextToken')
        ? { status: 200, body }
        : undefined,
    );
    await succeeds(cleanup.delete());
    isPaging = false;
    expect(await vpc.enis()).toEqual(others);
  });

  test('sees interfaces that the account hides as managed', async () => {
    const [vpc, name] = [await newVpc(), unique('fn')];
    await vpc.eni({ Description: described(name) });
    const cleanup = await created({ LambdaFunctionNames: name });
    const body = '<DescribeNetworkInterfacesResponse><networkInterfaceSet/></DescribeNetworkInterfacesResponse>';
    let isHiding = true;
    aws.serve('ec2', (call) =>
      isHiding && call.operation === 'DescribeNetworkInterfaces' && !call.body.includes('IncludeManagedResources=true')
        ? { status: 200, body }
        : undefined,
    );
    await succeeds(cleanup.delete());
    isHiding = false;
    expect(await vpc.enis()).toEqual([]);
  });

  test('waits across hand-overs for an interface that shows up late and is released later still, and never detaches it', async () => {
    const vpc = await newVpc();
    const [group, otherGroup] = [await vpc.group(), await vpc.group()];
    const others = [
      await vpc.eni({ Description: described('theirs'), Groups: [otherGroup] }),
      await vpc.eni({ Description: 'database', Groups: [group] }),
    ];
    const held = await vpc.eni({ Description: described('worker'), Groups: [otherGroup] });
    const release = await vpc.attach(held);
    const cleanup = await created({ SecurityGroupIds: [group] });
    const invocations = lambda.invocations.length;
    operations.length = 0;
    const deleting = cleanup.delete();
    await eventually(() => operations.filter((name) => name === 'DescribeNetworkInterfaces').length > 1);
    await ec2.modifyNetworkInterfaceAttribute({ NetworkInterfaceId: held, Groups: [group] });
    await eventually(() => lambda.invocations.length > invocations + 1);
    expect(operations).not.toContain('DetachNetworkInterface');
    expect(await vpc.enis()).toContain(held);
    await release();
    await succeeds(deleting);
    expect(await vpc.enis()).not.toContain(held);
    expect(await vpc.enis()).toEqual(expect.arrayContaining(others));
  });

  test('names an interface that is never released, but does not wait for one whose function still exists', async () => {
    const [vpc, name] = [await newVpc(), unique('fn')];
    const group = await vpc.group();
    const held = await vpc.eni({ Description: described(name), Groups: [group] });
    await vpc.attach(held);
    const cleanup = await created({ LambdaFunctionNames: name, TimeoutMinutes: 0.02 });
    expect(await reasonOf(cleanup.delete())).toContain(`has not released the network interface ${held} (in-use)`);

    const body = JSON.stringify({ VpcConfig: { SubnetIds: vpc.Subnets, SecurityGroupIds: [group] } });
    aws.serve('lambda', ({ url }) => (url.pathname.includes(name) ? { status: 200, body } : undefined));
    await succeeds(cleanup.delete());
    expect(await vpc.enis()).toContain(held);
  });

  test.each([{}, { LambdaFunctionNames: [], SecurityGroupIds: [] }, { LambdaFunctionNames: ['*'] }])(
    'refuses the filter %j, and its Delete lists nothing',
    async (filter) => {
      const cleanup = resource('Custom::LambdaCleanup');
      expect(await reasonOf(cleanup.create(filter))).toContain('LambdaFunctionNames');
      operations.length = 0;
      await succeeds(cleanup.delete({ PhysicalResourceId: 'made-up' }));
      expect(operations).toEqual(['DescribeStacks']);
    },
  );
});

describe('Custom::CleanupLoadBalancers', () => {
  const Listeners = [{ Protocol: 'tcp', LoadBalancerPort: 80, InstancePort: 80 }];
  const classicIn = async (vpc, tags) => {
    const LoadBalancerName = unique('classic');
    await classic.createLoadBalancer({ LoadBalancerName, Listeners, Subnets: vpc.Subnets, Tags: tagList(tags) });
    return LoadBalancerName;
  };

  /** What a cluster's controllers leave in a VPC. */
  async function leftovers(vpc, cluster) {
    const [owned, Tags] = [
      { [`kubernetes.io/cluster/${cluster}`]: 'owned' },
      tagList({ 'elbv2.k8s.aws/cluster': cluster }),
    ];
    const group = await vpc.group(owned);
    const { LoadBalancerArn } = (
      await elb.createLoadBalancer({ Name: unique('alb'), Subnets: vpc.Subnets, SecurityGroups: [group], Tags })
    ).LoadBalancers[0];
    const { TargetGroupArn } = (
      await elb.createTargetGroup({ Name: unique('targets'), VpcId: vpc.VpcId, Protocol: 'HTTP', Port: 80, Tags })
    ).TargetGroups[0];
    await elb.createListener({
      LoadBalancerArn,
      Protocol: 'HTTP',
      Port: 80,
      DefaultActions: [{ Type: 'forward', TargetGroupArn }],
    });
    const eni = await vpc.eni({ tags: { 'cluster.k8s.amazonaws.com/name': cluster } });
    return [group, LoadBalancerArn, TargetGroupArn, eni, await classicIn(vpc, owned)];
  }

  async function survivors(vpc, ids) {
    const all = [
      ...(await vpc.enis()),
      ...(await vpc.groups()).map(({ GroupId }) => GroupId),
      ...(await classic.describeLoadBalancers({})).LoadBalancerDescriptions.map(
        ({ LoadBalancerName }) => LoadBalancerName,
      ),
      ...(await elb.describeLoadBalancers({})).LoadBalancers.map(({ LoadBalancerArn }) => LoadBalancerArn),
      ...(await elb.describeTargetGroups({})).TargetGroups.map(({ TargetGroupArn }) => TargetGroupArn),
    ];
    return ids.filter((id) => all.includes(id));
  }

  test('when two clusters share a VPC and one is torn down, only its own things go', async () => {
    const [vpc, cluster] = [await newVpc(), unique('prod')];
    const tag = `kubernetes.io/cluster/${cluster}`;
    const theirs = await leftovers(vpc, `${cluster}-2`);
    // More than one DescribeTags call takes.
    for (let count = 0; count < 20; count++) theirs.push(await classicIn(vpc, { team: 'other' }));
    const ours = await leftovers(vpc, cluster);
    const [nodes, inUse] = [await vpc.group({ [tag]: 'shared' }), await vpc.group({ [tag]: 'owned' })];
    const attached = await vpc.eni({ Groups: [inUse], tags: { 'cluster.k8s.amazonaws.com/name': cluster } });
    await vpc.attach(attached);
    const kept = [
      ...theirs,
      nodes,
      inUse,
      attached,
      await vpc.group({ [tag]: 'owned', 'aws:eks:cluster-name': cluster }),
    ];
    const rule = {
      IpProtocol: 'tcp',
      FromPort: 80,
      ToPort: 80,
      UserIdGroupPairs: [{ GroupId: ours[0] }, { GroupId: theirs[0] }],
    };
    await ec2.authorizeSecurityGroupIngress({ GroupId: nodes, IpPermissions: [rule] });

    const cleanup = resource('Custom::CleanupLoadBalancers');
    await succeeds(cleanup.create({ ClusterName: cluster }));
    expect(await survivors(vpc, ours)).toEqual(ours);
    await succeeds(cleanup.delete());
    expect(await survivors(vpc, [...ours, ...kept])).toEqual(kept);
    const { IpPermissions } = (await vpc.groups()).find(({ GroupId }) => GroupId === nodes);
    expect(IpPermissions.flatMap(({ UserIdGroupPairs }) => UserIdGroupPairs.map(({ GroupId }) => GroupId))).toEqual([
      theirs[0],
    ]);
  });

  test('a rename removes nothing, and VpcId bounds what a teardown removes', async () => {
    const [vpc, otherVpc, cluster, stackId] = [await newVpc(), await newVpc(), unique('prod'), newStackId()];
    const [inside, outside] = [await leftovers(vpc, cluster), await leftovers(otherVpc, cluster)];
    const cleanup = resource('Custom::CleanupLoadBalancers', { stackId });
    await succeeds(cleanup.create({ ClusterName: cluster, VpcId: vpc.VpcId }));
    stacks.set(stackId, { status: 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS' });
    await succeeds(cleanup.delete());
    expect(await survivors(vpc, inside)).toEqual(inside);
    stacks.set(stackId, { status: 'DELETE_IN_PROGRESS' });
    await succeeds(cleanup.delete());
    expect([await survivors(vpc, inside), await survivors(otherVpc, outside)]).toEqual([[], outside]);
  });
});
