/**
 * Translates between Trino's definitions of tables and views and Paimon's, and carries out changes to them.
 */
@NullMarked
package dev.tidemark.trino.ddl;

import org.jspecify.annotations.NullMarked;
