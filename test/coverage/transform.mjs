import { matchesGlob } from 'node:path';
import plain from '../support/transform.mjs';
import { COUNTED, instrument } from './instrument.mjs';

export default {
  process: (source, path) => plain.process(matchesGlob(path, COUNTED) ? instrument(source, path).code : source, path),
};
