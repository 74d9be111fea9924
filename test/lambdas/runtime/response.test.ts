import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { fitAttributes, responseBody, responseUrlOf } from '../../../lambdas/runtime/response.ts';

const request = { StackId: 'stack', RequestId: 'request', LogicalResourceId: 'Resource' };

test('any reason gives at most 4,096 bytes on one line, with the cause first and the logs last', async () => {
  const noise = fc
    .tuple(fc.string({ unit: 'binary', maxLength: 40 }), fc.nat(2000))
    .map(([text, times]) => text.repeat(times));
  const holds = (text) => {
    const body = responseBody(request, {
      status: 'failed',
      physicalId: 'id',
      reason: `Cause ${text}`,
      logs: 'group stream',
    });
    expect(Buffer.byteLength(body)).toBeLessThanOrEqual(4096);
    expect(JSON.parse(body).Reason).toMatch(/^Cause\P{Cc}* Logs: group stream$/u);
  };
  await fc.assert(fc.property(noise, holds), { seed: 1 });
});

test('spare attributes are dropped from the end, and the flag says so', () => {
  const spares = (count) => Array.from({ length: count }, (_, index) => [`Service${index}`, 'x'.repeat(60)]);
  const fit = (count) =>
    fitAttributes(request, {
      physicalId: 'id',
      attributes: { Name: 'app' },
      spareAttributes: spares(count),
      truncationFlag: 'Truncated',
    });
  expect(fit(2).data).toMatchObject({ Name: 'app', Truncated: 'false', Service1: expect.any(String) });
  expect(fit(200).data).toMatchObject({ Name: 'app', Truncated: 'true', Service0: expect.any(String) });
  expect(4096 - Buffer.byteLength(responseBody(request, fit(200)))).toBeLessThan(80);
});

test('an attribute that was asked for and cannot fit is a failure that names it', () => {
  expect(() => fitAttributes(request, { physicalId: 'id', attributes: { a: 'b', Pem: 'x'.repeat(4096) } })).toThrow(
    /4096 bytes.*Pem/,
  );
});

test.each([
  ['https://bucket.example.com/x', true],
  ['http://127.0.0.1:8080/x', true],
  ['http://localhost/x', true],
  ['http://example.com/x', false],
  ['http://127.0.0.1.example.com/x', false],
  ['file:///x', false],
  [undefined, false],
])('the ResponseURL %s is accepted: %s', (url, isAccepted) => {
  expect(responseUrlOf(url) !== undefined).toBe(isAccepted);
});
