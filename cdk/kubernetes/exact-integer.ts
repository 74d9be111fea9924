/** An integer beyond 2^53 in a manifest, a patch or values, for Java and Go, whose numbers jsii would round. */
export class ExactInteger {
  /** The integer in decimal digits, as the constructor took it. */
  readonly digits: string;

  constructor(digits: string) {
    if (!/^-?\d+$/.test(digits)) throw new Error(`ExactInteger takes decimal digits, and not "${digits}"`);
    this.digits = digits;
  }
}
