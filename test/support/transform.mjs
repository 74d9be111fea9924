import { transformSync } from 'esbuild';

export default {
  process(source, sourcefile) {
    return transformSync(source, { loader: 'ts', format: 'esm', target: 'node24', sourcemap: 'inline', sourcefile });
  },
};
