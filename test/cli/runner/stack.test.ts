// The events that a stack sends, as seen by a scripted custom resource.
import { afterEach, expect, test } from '@jest/globals';
import { startRunner } from '../../../cli/runner/index.ts';
import { parseTemplate } from '../../../cli/template/read.ts';

const accounts = [];
afterEach(() => Promise.all(accounts.splice(0).map((account) => account.stop())));

/** `Id` is the physical id, `Fail` and `Hang` name a request type, and `Answer` is laid over the response. */
async function start(options = {}) {
  const [sent, requests, events, statuses] = [[], [], [], []];
  const invokeAsync = (_name, event) => {
    const { RequestType, LogicalResourceId, PhysicalResourceId, StackId, RequestId } = event;
    const { Id = LogicalResourceId, V = '', Fail, Hang, Answer } = event.ResourceProperties;
    requests.push(event);
    sent.push([RequestType, PhysicalResourceId ?? Id, V].join(' ').trim());
    const { status, rootId } = aws.stacks.get(StackId);
    statuses.push([RequestType, LogicalResourceId, status, aws.stacks.get(rootId)?.status].join(' ').trim());
    if (Hang === RequestType) return;
    const body = {
      ...{ StackId, RequestId, LogicalResourceId, Reason: `it broke${V}`, Data: { V } },
      Status: Fail === RequestType ? 'FAILED' : 'SUCCESS',
      PhysicalResourceId: RequestType === 'Delete' ? PhysicalResourceId : Id,
      ...(RequestType === 'Create' && Answer),
    };
    void fetch(event.ResponseURL, { method: 'PUT', body: Buffer.from(JSON.stringify(body)) }).catch(() => {});
  };
  const aws = {
    lambda: { invokeAsync, idle: async () => {}, arnOf: (name) => `arn:${name}` },
    serve() {},
    stacks: new Map(),
    clientConfig: { region: 'us-east-1' },
  };
  const onEvent = (event) => events.push(event);
  const account = await startRunner(aws, { functionFor: (_type, token) => token, onEvent, ...options });
  accounts.push(account);
  return { account, stack: account.stack('app'), requests, events, statuses, aws, sent: () => sent.splice(0) };
}

const custom = (properties = {}, rest = {}) => ({
  Type: 'Custom::Thing',
  Properties: { ServiceToken: 'f', ...properties },
  ...rest,
});
const template = (Resources, rest = {}) => parseTemplate(JSON.stringify({ Resources, ...rest }), 't.json');
const after = (DependsOn) => ({ DependsOn });
const getAtt = (name) => ({ 'Fn::GetAtt': name });

test('creates in dependency order with stringified properties, and deletes in reverse', async () => {
  const { stack, sent, requests } = await start();
  const resources = { B: custom({ V: getAtt('A.V'), List: [1, true] }), A: custom({ V: 1 }) };
  const result = await stack.create(template(resources, { Outputs: { Out: { Value: { Ref: 'B' } } } }));
  expect(result).toMatchObject({ status: 'CREATE_COMPLETE', outputs: { Out: 'B' } });
  expect(requests[1].ResourceProperties).toEqual({ ServiceToken: 'arn:f', V: '1', List: ['1', 'true'] });
  expect((await stack.delete()).status).toBe('DELETE_COMPLETE');
  expect(sent()).toEqual(['Create A 1', 'Create B 1', 'Delete B 1', 'Delete A 1']);
});

test('a failed Create is deleted by the id that it answered, and what waited for it never starts', async () => {
  const { stack, sent } = await start();
  const result = await stack.create(
    template({
      A: custom({}, { DeletionPolicy: 'RetainExceptOnCreate' }),
      Kept: custom({}, { DeletionPolicy: 'Retain', DependsOn: 'A' }),
      B: custom({ Id: 'half', Fail: 'Create' }, after('Kept')),
      C: custom({}, after('B')),
    }),
  );
  expect(result).toMatchObject({ succeeded: false, status: 'ROLLBACK_COMPLETE', reason: 'B: it broke' });
  expect(sent()).toEqual(['Create A', 'Create Kept', 'Create half', 'Delete half', 'Delete A']);
});

test.each([
  ['cancelled', { Slow: custom({ Hang: 'Create' }), B: custom({ Fail: 'Create' }) }, 'B: it broke'],
  ['past its ServiceTimeout', { Slow: custom({ Hang: 'Create', ServiceTimeout: 1 }) }, 'ServiceTimeout of 1s'],
  ['answered with over 4,096 bytes', { Slow: custom({ Answer: { Reason: 'é'.repeat(2100) } }) }, 'too long'],
  ['answered with no id', { Slow: custom({ Answer: { PhysicalResourceId: '' } }) }, 'Invalid PhysicalResourceId'],
])('a Create that is %s is deleted by a made-up id', async (_how, resources, reason) => {
  const { stack, sent } = await start({ cancelAfterMs: 0 });
  expect(await stack.create(template(resources))).toMatchObject({
    status: 'ROLLBACK_COMPLETE',
    reason: expect.stringContaining(reason),
  });
  expect(sent()).toContainEqual(expect.stringMatching(/^Delete app-Slow-[0-9A-F]{12}$/));
});

test('an update skips what is unchanged, and deletes the replaced and the dropped last, with their old properties', async () => {
  const { stack, sent } = await start();
  const retained = { UpdateReplacePolicy: 'Retain', DependsOn: 'A' };
  await stack.create(
    template({
      Same: custom(),
      A: custom({ Id: 'a1', V: 1 }),
      R: custom({ Id: 'r1' }, retained),
      Old: custom({}, after('A')),
    }),
  );
  sent();
  await stack.update(
    template({
      Same: custom(),
      A: custom({ Id: 'a2', V: 2 }),
      R: custom({ Id: 'r2' }, retained),
      New: custom({ V: { Ref: 'A' } }, after('R')),
    }),
  );
  expect(sent()).toEqual(['Update a1 2', 'Update r1', 'Create New a2', 'Delete Old', 'Delete a1 1']);
  expect(stack.status).toBe('UPDATE_COMPLETE');
});

test.each([
  [false, []],
  [true, ['Update b2']],
])(
  'a failed update swaps properties back, then deletes what it made (reverse Update of a replacement: %s)',
  async (reversesReplacements, reverse) => {
    const { stack, sent, requests } = await start({ reversesReplacements });
    await stack.create(template({ A: custom({ V: 1 }), B: custom({ Id: 'b1' }, after('A')), Dropped: custom() }));
    sent();
    const result = await stack.update(
      template({ A: custom({ V: 2 }), B: custom({ Id: 'b2' }, after('A')), C: custom({ Fail: 'Create' }, after('B')) }),
    );
    expect(result.status).toBe('UPDATE_ROLLBACK_COMPLETE');
    expect(sent()).toEqual(['Update A 2', 'Update b1', 'Create C', 'Update A 1', ...reverse, 'Delete C', 'Delete b2']);
    expect(requests.findLast((event) => event.LogicalResourceId === 'A').OldResourceProperties.V).toBe('2');
    await stack.delete();
    expect(sent().sort()).toEqual(['Delete A 1', 'Delete Dropped', 'Delete b1']);
  },
);

test('a Delete that fails in the clean-up is tried three times and dropped; in a stack deletion it holds back what it needs', async () => {
  const { stack, sent } = await start();
  const kept = { A: custom(), B: custom({ Fail: 'Delete' }, after('A')) };
  await stack.create(template({ ...kept, Stuck: custom({ Fail: 'Delete' }) }));
  sent();
  expect((await stack.update(template(kept))).status).toBe('UPDATE_COMPLETE');
  expect((await stack.delete()).status).toBe('DELETE_FAILED');
  expect(sent()).toEqual(['Delete Stuck', 'Delete Stuck', 'Delete Stuck', 'Delete B']);
});

test('a missing attribute, a new ServiceToken and a new type are refused', async () => {
  const { stack } = await start();
  await stack.create(template({ A: custom() }));
  const missing = await stack.update(template({ A: custom() }, { Outputs: { Out: { Value: getAtt('A.Nope') } } }));
  expect(missing).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
    reason: 'Outputs: A has no attribute Nope. It has V',
  });
  expect((await stack.update(template({ A: custom({ ServiceToken: 'g' }) }))).reason).toMatch(
    'Modifying service token',
  );
  await expect(stack.update(template({ A: { ...custom(), Type: 'Custom::Other' } }))).rejects.toThrow('cannot change');
});

test("a nested stack passes values both ways, and cleans up or rolls back only in its parent's phases", async () => {
  const child = (Id) =>
    template(
      { Inner: custom({ Id, V: { Ref: 'P' } }) },
      { Parameters: { P: { Type: 'String' } }, Outputs: { Id: { Value: { Ref: 'Inner' } } } },
    );
  const { stack, sent } = await start({ readNested: async (url) => child(url) });
  const parent = (TemplateURL, rest) =>
    template({
      Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL, Parameters: { P: 'p' } } },
      User: custom({ V: getAtt('Child.Outputs.Id'), ...rest }),
    });
  await stack.create(parent('i1'));
  await stack.update(parent('i2'));
  expect(sent()).toEqual(['Create i1 p', 'Create User i1', 'Update i1 p', 'Update User i2', 'Delete i1 p']);
  expect((await stack.update(parent('i3', { Fail: 'Update' }))).status).toBe('UPDATE_ROLLBACK_COMPLETE');
  await stack.delete();
  expect(sent()).toEqual([
    'Update i2 p',
    'Update User i3',
    'Update User i2',
    'Delete i3 p',
    'Delete User i2',
    'Delete i2 p',
  ]);
});

test('while a request runs, its stack and its root have the statuses that CloudFormation gives them', async () => {
  const { account, stack, statuses, aws } = await start({ readNested: async (Id) => template({ In: custom({ Id }) }) });
  const parent = (TemplateURL, Fail = '') =>
    template({
      Child: { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL } },
      Out: custom({ Fail }, after('Child')),
    });
  await account.stack('failing').create(parent('a', 'Create'));
  expect(statuses.splice(0)).toEqual([
    'Create In CREATE_IN_PROGRESS CREATE_IN_PROGRESS',
    'Create Out CREATE_IN_PROGRESS',
    'Delete Out ROLLBACK_IN_PROGRESS',
    'Delete In DELETE_IN_PROGRESS ROLLBACK_IN_PROGRESS',
  ]);
  await stack.create(parent('a'));
  await stack.update(parent('b'));
  await stack.update(parent('c', 'Update'));
  expect(aws.stacks.get(stack.resources.get('Child').physicalId)).toMatchObject({
    parentId: stack.id,
    resources: [{ logicalId: 'In', physicalId: 'b' }],
  });
  await stack.delete();
  expect(statuses.slice(2)).toEqual([
    'Update In UPDATE_IN_PROGRESS UPDATE_IN_PROGRESS',
    'Delete In UPDATE_COMPLETE_CLEANUP_IN_PROGRESS UPDATE_COMPLETE_CLEANUP_IN_PROGRESS',
    'Update In UPDATE_IN_PROGRESS UPDATE_IN_PROGRESS',
    'Update Out UPDATE_IN_PROGRESS',
    'Update Out UPDATE_ROLLBACK_IN_PROGRESS',
    'Delete In UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS',
    'Delete Out DELETE_IN_PROGRESS',
    'Delete In DELETE_IN_PROGRESS DELETE_IN_PROGRESS',
  ]);
});

test('NoEcho parameters and attributes reach resources, but no event or output', async () => {
  const { stack, events, sent } = await start();
  const rest = {
    Parameters: { Password: { Type: 'String', NoEcho: true } },
    Outputs: { A: { Value: getAtt('A.V') }, B: { Value: { 'Fn::Sub': 'db:${Password}' } } },
  };
  const A = custom({ V: 'token', Answer: { NoEcho: true } });
  expect((await stack.create(template({ A }, rest), { Password: 'hunter2' })).outputs).toEqual({
    A: '****',
    B: 'db:****',
  });
  const failed = await stack.update(template({ A, B: custom({ V: { Ref: 'Password' }, Fail: 'Create' }) }, rest), {
    Password: 'hunter2',
  });
  expect(sent()).toContain('Create B hunter2');
  expect(JSON.stringify([events, failed])).not.toContain('hunter2');
});

test('other resources are skipped, with placeholders that can be set; an export in use cannot go', async () => {
  const { account, stack, events, sent } = await start({ values: new Map([['Db.Endpoint.Address', 'db.internal']]) });
  const Value = { 'Fn::Sub': '${Db} ${Db.Endpoint.Address} ${Role.Arn}' };
  await stack.create(
    template(
      { Db: { Type: 'AWS::RDS::DBInstance' }, Role: { Type: 'AWS::IAM::Role' } },
      { Outputs: { O: { Value, Export: { Name: 'e' } } } },
    ),
  );
  await account.stack('user').create(template({ A: custom({ V: { 'Fn::ImportValue': 'e' } }) }));
  expect(events).toContainEqual(expect.objectContaining({ logicalId: 'Db', status: 'CREATE_SKIPPED' }));
  expect(sent()).toEqual(['Create A placeholder-db db.internal arn:aws:iam::123456789012:role/placeholder-role']);
  expect((await stack.delete()).reason).toMatch('while user imports it');
});

test('each update has a time of its own, and ends only when the functions have come to rest', async () => {
  const { stack, aws } = await start();
  await stack.create(template({ A: custom({ V: 1 }) }));
  expect(aws.stacks.get(stack.id).lastUpdatedTime).toBeUndefined();
  const seen = [];
  aws.lambda.idle = async (about) => seen.push({ about, ...aws.stacks.get(stack.id) });
  for (const V of [2, 3]) await stack.update(template({ A: custom({ V }) }));
  expect(seen).toMatchObject(Array(2).fill({ about: [stack.id], status: 'UPDATE_COMPLETE' }));
  expect(seen[1].lastUpdatedTime > seen[0].lastUpdatedTime).toBe(true);
});

test('with rollback off, a failed Create holds back only its dependents, and a retry makes it again', async () => {
  const { stack, sent, statuses } = await start({ disableRollback: true });
  const rest = { Slow: custom(), Free: custom({}, after('Slow')), Held: custom({}, after('A')) };
  expect(await stack.create(template({ A: custom({ Fail: 'Create' }), ...rest }))).toMatchObject({
    succeeded: false,
    status: 'CREATE_FAILED',
  });
  expect(sent()).toEqual(['Create A', 'Create Slow', 'Create Free']);
  expect((await stack.update(template({ A: custom(), ...rest }))).status).toBe('UPDATE_COMPLETE');
  expect(statuses.slice(3)).toEqual(['Delete A', 'Create A', 'Create Held'].map((to) => `${to} UPDATE_IN_PROGRESS`));
});

test.each([
  ['retry', ['Update B 1', 'Delete Old', 'Delete a1']],
  ['delete', ['Delete a1', 'Delete B 1', 'Delete Old', 'Delete a2']],
])('with rollback off, a failed Update leaves its clean-up to the %s', async (next, expected) => {
  const { stack, sent, requests } = await start({ disableRollback: true });
  const B = (properties) => custom(properties, after(['A']));
  await stack.create(template({ A: custom({ Id: 'a1' }), B: B({ V: 1 }), Old: custom({}, after('A')) }));
  sent();
  const A = custom({ Id: 'a2' });
  expect((await stack.update(template({ A, B: B({ V: 2, Fail: 'Update' }) }))).status).toBe('UPDATE_FAILED');
  expect(sent()).toEqual(['Update a1', 'Update B 2']);
  const result = await (next === 'retry' ? stack.update(template({ A, B: B({ V: 1 }) })) : stack.delete());
  expect(result.succeeded).toBe(true);
  expect(sent()).toEqual(expected);
  if (next === 'retry') expect(requests.at(-3).OldResourceProperties.V).toBe('1');
});

test('a rehearsed rollback comes after every resource has succeeded, and the update never commits', async () => {
  const { stack, sent, events } = await start();
  await stack.create(template({ A: custom({ V: 1 }) }));
  const result = await stack.rehearseRollback(template({ A: custom({ V: 2 }), New: custom({}, after('A')) }));
  expect(result).toMatchObject({ succeeded: true, status: 'UPDATE_ROLLBACK_COMPLETE' });
  expect(sent()).toEqual(['Create A 1', 'Update A 2', 'Create New', 'Update A 1', 'Delete New']);
  expect(events.map(({ status }) => status)).not.toContain('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS');
});
