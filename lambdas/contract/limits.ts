export const MIB = 1024 * 1024;

/** Past one of these, the answer is a quick FAILED that names it. */
export const LIMITS = {
  manifestBytes: 32 * MIB,
  objects: 5000,
  nesting: 200,
  chartBytes: 32 * MIB,
  kubeconfigBytes: MIB,
} as const;
