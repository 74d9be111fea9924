// A real Kubernetes control plane, moto and a Lambda stand-in, all on loopback.
export { defaultFunctions } from './lambda/default-functions.ts';
export { LambdaRefusal } from './lambda/refusal.ts';
export { attachSandbox, startSandbox } from './sandbox.ts';
export * from './types.ts';
