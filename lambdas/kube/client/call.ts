export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** What errors name, such as `Deployment/shop/web`. Default: the path. */
  subject?: string;
  /** For a call that we can do without: a refusal or a hiccup is not retried. */
  optional?: boolean;
  /** The reply is text, and no JSON. */
  isText?: boolean;
  /** See `ReadOptions`. */
  isRecord?: boolean;
}
