// What the gateway must know about each type. Free of zod, which keeps the gateway small and quick to start.

export type FunctionRole = 'manifest' | 'helm' | 'helpers';

interface Route {
  runsIn: FunctionRole;
  defaultTimeoutMinutes: number;
  /** A property that gives the timeout in seconds, and wins over `TimeoutMinutes`. */
  secondsProperty?: string;
}

export const ROUTES = {
  'Custom::KubeManifest': { runsIn: 'manifest', defaultTimeoutMinutes: 15 },
  'Custom::KubeGet': { runsIn: 'manifest', defaultTimeoutMinutes: 15, secondsProperty: 'Timeout' },
  'Custom::KubePatch': { runsIn: 'manifest', defaultTimeoutMinutes: 15 },
  'Custom::HelmRelease': { runsIn: 'helm', defaultTimeoutMinutes: 55 },
  'Custom::Helm': { runsIn: 'helm', defaultTimeoutMinutes: 55 },
  'Custom::KubeConfig': { runsIn: 'helpers', defaultTimeoutMinutes: 15 },
  'Custom::ConfigToS3': { runsIn: 'helpers', defaultTimeoutMinutes: 15 },
  'Custom::LambdaCleanup': { runsIn: 'helpers', defaultTimeoutMinutes: 55 },
  'Custom::CleanupLoadBalancers': { runsIn: 'helpers', defaultTimeoutMinutes: 30 },
  'Custom::CopyZips': { runsIn: 'helpers', defaultTimeoutMinutes: 15 },
  'Custom::DeleteBucketContents': { runsIn: 'helpers', defaultTimeoutMinutes: 55 },
} as const satisfies Record<string, Route>;

export type TypeName = keyof typeof ROUTES;

export function routeOf(type: string): Route | undefined {
  return Object.hasOwn(ROUTES, type) ? ROUTES[type as TypeName] : undefined;
}
