/** Makes CloudFormation report a status and resources for the stack ids put into the returned map. */
export function serveStacks(aws) {
  const stacks = new Map();
  aws.serve('cloudformation', ({ operation, body }) => {
    const stack = stacks.get(new URLSearchParams(String(body)).get('StackName'));
    if (!stack) return undefined;
    const members = (stack.resources ?? []).map(
      (id) => `<member><PhysicalResourceId>${id}</PhysicalResourceId></member>`,
    );
    const result =
      operation === 'DescribeStacks'
        ? `<Stacks><member><StackStatus>${stack.status}</StackStatus></member></Stacks>`
        : `<StackResourceSummaries>${members.join('')}</StackResourceSummaries>`;
    return {
      status: 200,
      body: `<${operation}Response><${operation}Result>${result}</${operation}Result></${operation}Response>`,
    };
  });
  return stacks;
}
