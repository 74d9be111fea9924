import { afterAll } from '@jest/globals';
import { saveCounts } from './counts.ts';

afterAll(saveCounts);
