import { exactInteger, type Json } from '../../lambdas/contract/json.ts';

const INTEGER = /^([-+]?)(0b[01]+|0x[\da-fA-F]+|0[0-7]+|0|[1-9]\d*)$/;
const DECIMAL = /^[-+]?(\d+\.\d*|\.\d+)([eE][-+]?\d+)?$/;
const LONGEST_NUMBER = 100;

/** An unquoted scalar by YAML 1.1, which CloudFormation follows: `yes` is true, `0644` is 420, `1.10` is 1.1. */
export function plainScalar(text: string): Json {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(true|True|TRUE|yes|Yes|YES|on|On|ON)$/.test(text)) return true;
  if (/^(false|False|FALSE|no|No|NO|off|Off|OFF)$/.test(text)) return false;
  if (text.length > LONGEST_NUMBER || !/^[-+]?[\d.]/.test(text)) return text;
  const digits = text.replaceAll('_', '');
  const [, sign, magnitude] = INTEGER.exec(digits) ?? [];
  if (magnitude) {
    const value = BigInt(magnitude.replace(/^0(?=\d)/, '0o'));
    return exactInteger(String(sign === '-' ? -value : value));
  }
  const number = DECIMAL.test(digits) ? Number(digits) : Number.NaN;
  if (!Number.isFinite(number)) return text;
  // A decimal keeps its point on the way to a custom resource, and a JavaScript number cannot.
  return Number.isInteger(number) ? number.toFixed(1) : number;
}
