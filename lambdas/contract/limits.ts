export const MIB = 1024 * 1024;

/** Past one of these, the answer is a quick FAILED that names it. */
export const LIMITS = {
  manifestBytes: 32 * MIB,
  objects: 5000,
  nesting: 200,
  /** Tiny values cost far more memory than text, so the size limit alone does not bound them. */
  values: 1_000_000,
  /** Helm's process holds them too, in the same function. */
  helmValues: 200_000,
  chartBytes: 32 * MIB,
  kubeconfigBytes: MIB,
} as const;
