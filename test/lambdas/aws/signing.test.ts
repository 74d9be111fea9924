import { endpointOf } from '../../../lambdas/aws/signing.ts';

const FIPS = { AWS_USE_FIPS_ENDPOINT: 'true' };
const before = process.env;
afterAll(() => {
  process.env = before;
});

test.each([
  ['lambda', 'us-east-1', {}, 'https://lambda.us-east-1.amazonaws.com'],
  ['eks', 'cn-north-1', { AWS_USE_FIPS_ENDPOINT: 'false' }, 'https://eks.cn-north-1.amazonaws.com.cn'],
  ['lambda', 'us-east-1', FIPS, 'https://lambda-fips.us-east-1.amazonaws.com'],
  ['lambda', 'us-gov-west-1', FIPS, 'https://lambda-fips.us-gov-west-1.amazonaws.com'],
  ['eks', 'us-east-1', FIPS, 'https://fips.eks.us-east-1.amazonaws.com'],
  ['eks', 'us-gov-west-1', FIPS, 'https://eks.us-gov-west-1.amazonaws.com'],
  ['eks', 'us-iso-east-1', FIPS, 'https://eks-fips.us-iso-east-1.c2s.ic.gov'],
  ['eks', 'us-east-1', { ...FIPS, AWS_ENDPOINT_URL_EKS: 'https://eks.example/' }, 'https://eks.example'],
])('%s in %s with %j is at %s', (service, region, env, endpoint) => {
  process.env = env;
  expect(endpointOf(service, region)).toBe(endpoint);
});
