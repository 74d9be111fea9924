const STATUSES = {
  InvalidRequestContentException: 400,
  ResourceNotFoundException: 404,
  RequestTooLargeException: 413,
  TooManyRequestsException: 429,
  ResourceNotReadyException: 502,
};

/** Lambda did not start the function. */
export class LambdaRefusal extends Error {
  readonly status: number;

  constructor(name: keyof typeof STATUSES, message: string) {
    super(message);
    this.name = name;
    this.status = STATUSES[name];
  }

  get isTemporary(): boolean {
    return this.status >= 429;
  }
}
