/**
 * From a catalog's properties to the catalog and its stores. {@link dev.tidemark.catalogs.CatalogFile} serves programs;
 * a connector uses {@link dev.tidemark.catalogs.CatalogProperties} and {@link dev.tidemark.catalogs.CatalogsModule}.
 * Every public type of this package is API. The packages below it are internal: {@code hive} and {@code rest} use {@code store}, and none uses this one.
 */
@NullMarked
package dev.tidemark.catalogs;

import org.jspecify.annotations.NullMarked;
