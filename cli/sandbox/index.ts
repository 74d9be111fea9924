// A real Kubernetes control plane, moto and a Lambda stand-in, all on loopback.
export { defaultFunctions, FUNCTION_NAMES } from './lambda/default-functions.ts';
export { LambdaRefusal } from './lambda/refusal.ts';
export { attachSandbox, startSandbox, startSandboxOn } from './sandbox.ts';
export * from './types.ts';
