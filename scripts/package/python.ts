// Makes the wheel from the code that jsii-pacmak wrote, and the two hand-written modules in python/.
import { appendFileSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Assembly, Property } from '@jsii/spec';
import { toolchainBin } from '../toolchain.mjs';
import { ROOT, run } from './run.ts';

export function buildWheel(source: string, out: string, assembly: Assembly): void {
  cpSync(join(import.meta.dirname, 'python'), source, { recursive: true });
  cpSync(join(ROOT, 'LICENSE'), join(source, 'LICENSE'));
  const lines = ['from ._exact import keep_exact as _keep_exact', ...callsToKeepExact(assembly)];
  appendFileSync(join(source, 'src/cfn_kube/__init__.py'), `\n${lines.join('\n')}\n`);
  run(source, join(toolchainBin('python'), 'python'), '-m', 'pip', 'wheel', '--no-deps', '--wheel-dir', out, '.');
}

/** For each struct: its props that hold the user's data, and those that hold structs of ours. */
function callsToKeepExact({ types = {} }: Assembly): string[] {
  const structs = Object.values(types).flatMap((type) => ('datatype' in type && type.datatype ? [type] : []));
  const propertiesOf = (fqn: string): Property[] => {
    const { properties = [], interfaces = [] } = structs.find((struct) => struct.fqn === fqn) ?? {};
    return [...properties, ...interfaces.flatMap(propertiesOf)];
  };
  return structs.map(({ fqn, name }) => {
    const [data, nested]: [string[], string[]] = [[], []];
    for (const property of propertiesOf(fqn)) {
      const type = JSON.stringify(property.type);
      const struct = structs.find((each) => type.includes(`"${each.fqn}"`));
      if (type.includes('"primitive":"any"')) data.push(`"${property.name}"`);
      else if (struct && 'collection' in property.type) nested.push(`"${property.name}": ${struct.name}`);
    }
    return `_keep_exact(${name}, data=[${data.join(', ')}], collections={${nested.join(', ')}})`;
  });
}
