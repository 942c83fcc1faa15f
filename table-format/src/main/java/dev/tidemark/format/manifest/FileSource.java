package dev.tidemark.format.manifest;

/**
 * What wrote a data file. Moving a file to another level does not change it.
 */
public enum FileSource
{
    APPEND,
    COMPACT,
}
