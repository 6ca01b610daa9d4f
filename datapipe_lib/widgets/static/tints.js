/** The hue of a tint: violet for 0, through blue, green and yellow, to red for 1. */
export const hueOf = (tint) => Math.round(285 - 265 * tint);
