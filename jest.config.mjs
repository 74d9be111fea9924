const common = {
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/test/support/transform.mjs' },
  modulePathIgnorePatterns: ['<rootDir>/dist/'],
};

export default {
  testTimeout: 120_000,
  // Concurrent tests mostly wait for a deadline.
  maxConcurrency: 10,
  maxWorkers: 3,
  projects: [
    // No cluster, and under a minute in all.
    {
      ...common,
      displayName: 'unit',
      testMatch: ['<rootDir>/test/**/*.test.ts', '!**/*.{cluster,e2e}.test.ts'],
      testPathIgnorePatterns: ['<rootDir>/test/cdk/'],
    },
    // Each file loads the CDK, and synthesizes.
    { ...common, displayName: 'cdk', testMatch: ['<rootDir>/test/cdk/**/*.test.ts', '!**/*.{cluster,e2e}.test.ts'] },
    // These start control planes or other programs of their own.
    { ...common, displayName: 'e2e', testMatch: ['<rootDir>/test/**/*.e2e.test.ts'] },
    // These share one sandbox, started only when one of them is selected.
    {
      ...common,
      displayName: 'cluster',
      testMatch: ['<rootDir>/test/**/*.cluster.test.ts'],
      globalSetup: '<rootDir>/test/support/global-setup.mjs',
      globalTeardown: '<rootDir>/test/support/global-teardown.mjs',
    },
  ],
};
