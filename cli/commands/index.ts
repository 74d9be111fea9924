// Every command. Each is loaded only when it is named, which keeps the start quick.
import type { Command } from 'commander';

interface CommandEntry {
  summary: string;
  /** The module's `define` adds arguments, options, examples and the action. */
  load(): Promise<{ define(command: Command): void }>;
  /** 1 unless that means something else for this command. */
  errorExitCode?: number;
}

export const COMMANDS: Record<string, CommandEntry> = {
  try: {
    summary: 'create, update and delete a stack on a local Kubernetes API, with no AWS account',
    load: () => import('./try.ts'),
  },
  lint: {
    summary: 'check templates for mistakes, with no cluster or account',
    load: () => import('./lint.ts'),
  },
  diff: {
    summary: 'show what deploying a template would change in the cluster',
    load: () => import('./diff.ts'),
    errorExitCode: 2,
  },
  drift: {
    summary: "show what was edited or deleted in the cluster behind a stack's back",
    load: () => import('./drift.ts'),
    errorExitCode: 2,
  },
  status: {
    summary: "show the health of a stack's objects, and what a running deployment waits for",
    load: () => import('./status.ts'),
    errorExitCode: 2,
  },
  convert: {
    summary: 'turn Kubernetes YAML into a template or a CDK construct, or migrate a Quick Start template',
    load: () => import('./convert.ts'),
  },
  import: {
    summary: 'write a template or a CDK construct that adopts what runs in a namespace',
    load: () => import('./import.ts'),
  },
  parent: {
    summary: 'write a Quick Start style parent for a workload template with parameters of its own',
    load: () => import('./parent.ts'),
  },
  publish: {
    summary: 'upload the functions, the Helm layer and the templates to S3',
    load: () => import('./publish.ts'),
  },
  kubeconfig: { summary: 'encrypt a kubeconfig and upload it to S3', load: () => import('./kubeconfig.ts') },
};
