/**
 * Avro container files, decoded straight into blocks.
 */
@NullMarked
package dev.tidemark.format.file.avro;

import org.jspecify.annotations.NullMarked;
