/** Opens the part of a remedy that is only for when all before it has failed. Views set that part apart. */
export const LAST_RESORT = "The last resort is to force a new quorum, which can lose committed writes.";
