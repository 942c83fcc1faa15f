package dev.tidemark.format.manifest;

import dev.tidemark.Api;

/**
 * What wrote a data file. Moving a file to another level does not change it.
 */
@Api
public enum FileSource
{
    APPEND,
    COMPACT,
}
