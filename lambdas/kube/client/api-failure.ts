import type { V1Status } from '@kubernetes/client-node';
import { Failure, TransientFailure } from '../../runtime/errors.ts';
import type { HttpResponse } from '../../runtime/http.ts';

const SIZE_REMEDIES: [RegExp, string][] = [
  [/annotations: Too long/, "An object's annotations may hold 256 KiB in all. Move large text into a ConfigMap"],
  [
    /Too long: .* 1048576 /,
    'A ConfigMap or Secret may hold 1 MiB. Split it, or keep the data in a volume, an image or S3',
  ],
  [
    /request is too large|entity too large|message larger than max/i,
    'Kubernetes stores at most 1.5 MiB for one object, and 1 MiB in a ConfigMap or Secret. Split it into smaller ones',
  ],
];

const DENIAL = /admission webhook .* denied|ValidatingAdmissionPolicy/;

export type ApiStatus = V1Status;

/** The API server's refusal. */
export class ApiFailure extends Failure {
  readonly status: number;
  readonly body: ApiStatus;

  constructor(message: string, status: number, body: ApiStatus) {
    super(message);
    this.status = status;
    this.body = body;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiFailure {
  return error instanceof ApiFailure && statuses.includes(error.status);
}

/** For a `catch`: gives `fallback` for these statuses, and throws anything else. */
export function onStatus<T>(statuses: number[], fallback: T): (error: unknown) => T {
  return (error) => {
    if (hasStatus(error, ...statuses)) return fallback;
    throw error;
  };
}

/** The server, or something in front of it, answers but does not serve. */
export class ApiTrouble extends TransientFailure {}

/** The server could not ask a webhook about the call. */
export class WebhookDown extends TransientFailure {}

/** Whether a webhook or a policy refused, which someone can mend, and not Kubernetes' own validation. */
export function isDenial(failure: Failure): boolean {
  return DENIAL.test(failure.message);
}

/** Whether a webhook, a policy or a quota refused, in the server's words or in Helm's. */
export function isNotAdmitted(text: string): boolean {
  return DENIAL.test(text) || text.includes('exceeded quota');
}

/** For a dry run: the server judged the object against one that is not there yet, and may be written before it. */
export function dependsOnAnother({ body }: ApiFailure): boolean {
  return /not found|does ?n[o']t exist|does not support dry run/i.test(body.message ?? '');
}

/** The field that the server has refused because the kind lacks it. */
export function unknownField(message: string): string | undefined {
  const [, applied, patched] =
    /\.(\S+): field not declared in schema|strict decoding error: unknown field "([^"]+)"/.exec(message) ?? [];
  return applied ?? patched;
}

/** `subject` is what the call was about, such as `Deployment/shop/web`. */
export function failureOf(response: HttpResponse, subject: string): Failure {
  const { status } = response;
  const body = statusOf(response);
  const text = `${subject}: ${body.message ?? 'no explanation'}`;
  const isDenied = DENIAL.test(text);
  if (!isDenied && /failed calling webhook|conversion webhook .* failed/.test(text)) {
    return new WebhookDown(`${text}. Check that the webhook's pods are running`, { patienceMs: Infinity });
  }
  // Server-side apply reports a misspelt field, a wrong type or a retired version as a 500.
  const isBadObject =
    /failed to create typed patch object|failed to convert new object|field not declared in schema|invalid group\/version/.test(
      text,
    ) || sizeRemedy(text) !== undefined;
  // Only the API server's own 404 means that something is gone; a proxy's error page proves nothing.
  const isStray404 =
    status === 404 && body.kind !== 'Status' && !response.body.toString().startsWith('404 page not found');
  if (!isDenied && !isBadObject && (status === 429 || status >= 500 || isStray404)) {
    return new ApiTrouble(`${text} (HTTP ${status} from the Kubernetes API)`, {
      patienceMs: status === 429 ? Infinity : 120_000,
    });
  }
  const code = body.message ? '' : ` (HTTP ${status})`;
  return new ApiFailure(text + code + remedyFor(status, text), status, body);
}

export function isAccessDenied(failure: Failure): failure is ApiFailure {
  return hasStatus(failure, 401) || (hasStatus(failure, 403) && /User ".*" cannot /.test(failure.message));
}

/** For a refusal that is about size: the limit, which the server does not always give, and the way out. */
export function sizeRemedy(text: string): string | undefined {
  return SIZE_REMEDIES.find(([pattern]) => pattern.test(text))?.[1];
}

function remedyFor(status: number, text: string): string {
  const aboutSize = sizeRemedy(status === 413 ? 'entity too large' : text);
  if (aboutSize) return `. ${aboutSize}`;
  if (status === 401) {
    return ". The cluster rejected the credentials (401): give the function's role an access entry, or renew the kubeconfig";
  }
  if (status === 403 && /User ".*" cannot /.test(text)) return '. Grant this with an access policy or a role binding';
  if (status === 404 && /namespaces ".*" not found/.test(text))
    return '. Add the Namespace to the manifest, or create it first';
  return '';
}

function statusOf({ body }: HttpResponse): ApiStatus {
  try {
    return JSON.parse(body.toString()) ?? {};
  } catch {
    return {};
  }
}
