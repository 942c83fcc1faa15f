package dev.tidemark.format.manifest;

import dev.tidemark.Api;

import java.util.OptionalLong;

/**
 * A snapshot's pointer to a list of manifests.
 *
 * @param fileSize not recorded before Paimon 1.1
 */
@Api
public record ManifestList(String fileName, OptionalLong fileSize) {}
