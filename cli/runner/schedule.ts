/**
 * Runs each node once all that it needs have succeeded, as many at a time as there are.
 * Needs outside the graph count as met. A node that gives false holds back whatever needs it.
 */
export async function inDependencyOrder(
  graph: Map<string, string[]>,
  run: (name: string) => Promise<boolean>,
): Promise<void> {
  const runs = new Map<string, Promise<boolean>>();
  const start = (name: string): Promise<boolean> => {
    const needs = (graph.get(name) ?? []).filter((need) => graph.has(need));
    const running = runs.get(name) ?? Promise.all(needs.map(start)).then((met) => met.every(Boolean) && run(name));
    runs.set(name, running);
    return running;
  };
  await Promise.all([...graph.keys()].map(start));
}

export function reversed(graph: Map<string, string[]>): Map<string, string[]> {
  const result = new Map([...graph.keys()].map((name): [string, string[]] => [name, []]));
  for (const [name, needs] of graph) for (const need of needs) result.get(need)?.push(name);
  return result;
}
