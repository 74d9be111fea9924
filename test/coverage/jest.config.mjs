import plain from '../../jest.config.mjs';
import { ROOT } from './instrument.mjs';

export default {
  ...plain,
  rootDir: ROOT,
  projects: plain.projects.map((project) => ({
    ...project,
    rootDir: ROOT,
    transform: { '\\.ts$': '<rootDir>/test/coverage/transform.mjs' },
    setupFilesAfterEnv: ['<rootDir>/test/coverage/in-jest.ts'],
  })),
};
