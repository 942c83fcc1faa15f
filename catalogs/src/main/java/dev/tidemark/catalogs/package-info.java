/**
 * From a catalog's properties to the catalog and its stores. {@link dev.tidemark.catalogs.CatalogFile} serves programs;
 * a connector uses {@link dev.tidemark.catalogs.CatalogProperties} and {@link dev.tidemark.catalogs.CatalogsModule}.
 * The packages below this one are internal.
 */
@NullMarked
package dev.tidemark.catalogs;

import org.jspecify.annotations.NullMarked;
