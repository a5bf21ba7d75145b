/** The first and last line of a private key in PEM or PGP armour. */
export const KEY_START = /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/;
export const KEY_END = /-----END [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/;
