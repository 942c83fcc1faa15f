package dev.tidemark.reader.merge;

import dev.tidemark.reader.keys.Bits;
import dev.tidemark.reader.keys.Blocks;
import dev.tidemark.reader.merge.Palette.Numbered;
import io.trino.spi.block.Bitmap;
import io.trino.spi.block.Block;
import io.trino.spi.block.DictionaryBlock;
import io.trino.spi.block.IntArrayBlock;
import io.trino.spi.block.LongArrayBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.type.Type;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Gives each key the value of the topmost {@link Layer} that has one. The files below the layers that hide them are not read.
 */
final class Overlay
{
    private final Window window;
    private final int column;
    private final boolean skipsNulls;
    // From the bottom up
    private final List<Layer> layers = new ArrayList<>();
    private final long[] validKeys;

    private Overlay(Window window, int column, boolean skipsNulls)
    {
        this.window = window;
        this.column = column;
        this.skipsNulls = skipsNulls;
        this.validKeys = new long[Bitmap.wordsForBits(window.keyCount())];
    }

    /**
     * @param newestOnTop false to take the oldest value
     * @param skipsNulls whether a null lets the value below it show
     */
    static Block of(Window window, int column, boolean newestOnTop, boolean skipsNulls)
    {
        Overlay overlay = new Overlay(window, column, skipsNulls);
        overlay.findLayers(newestOnTop);
        return overlay.build();
    }

    private void findLayers(boolean newestOnTop)
    {
        int count = window.segments().size();
        long[] settled = new long[validKeys.length];
        for (int depth = 0; depth < count && Bitmap.hasUnsetBit(settled, 0, window.keyCount()); depth++) {
            int segment = newestOnTop ? count - 1 - depth : depth;
            boolean shows = Bitmap.hasSetBit(Bits.andNot(window.lineup().keyBits(segment), settled), 0, window.keyCount());
            if (shows && !(skipsNulls && window.segments().get(segment).input().isAllNull(column))) {
                Layer layer = Layer.of(window, segment, column);
                long[] valid = layer.validKeys();
                layers.add(layer);
                Bits.or(validKeys, Bits.andNot(valid, settled));
                Bits.or(settled, skipsNulls ? valid : layer.keys());
            }
        }
        Collections.reverse(layers);
    }

    private Block build()
    {
        Type type = window.columns().type(column);
        int keyCount = window.keyCount();
        if (!Bitmap.hasSetBit(validKeys, 0, keyCount)) {
            return RunLengthEncodedBlock.create(type, null, keyCount);
        }
        if (layers.size() == 1 && layers.getFirst().hasEveryKey()) {
            return layers.getFirst().values();
        }
        Optional<long[]> validity = Optional.of(validKeys).filter(bits -> Bitmap.hasUnsetBit(bits, 0, keyCount));
        window.reserve((long) Long.BYTES * keyCount);
        if (type.getValueBlockType() == LongArrayBlock.class) {
            long[] values = new long[keyCount];
            for (Layer layer : layers) {
                LongArrayBlock block = (LongArrayBlock) Blocks.flat(layer.values());
                paint(layer, block.getRawValues(), block.getRawValuesOffset(), values);
            }
            return new LongArrayBlock(keyCount, validity, values);
        }
        int[] values = new int[keyCount];
        if (type.getValueBlockType() == IntArrayBlock.class) {
            for (Layer layer : layers) {
                IntArrayBlock block = (IntArrayBlock) Blocks.flat(layer.values());
                paint(layer, block.getRawValues(), block.getRawValuesOffset(), values);
            }
            return new IntArrayBlock(keyCount, validity, values);
        }
        Numbered numbered = window.columns().palette(column).number(layers.stream().map(Layer::values).toList(), validity.isPresent(), window::reserve);
        if (validity.isPresent()) {
            Arrays.fill(values, numbered.nullId());
        }
        for (int i = 0; i < layers.size(); i++) {
            paint(layers.get(i), numbered.ids()[i], 0, values);
        }
        return DictionaryBlock.create(keyCount, numbered.entries(), values);
    }

    private boolean paintsAllRows(Layer layer)
    {
        return !skipsNulls || layer.valid() == null;
    }

    private void paint(Layer layer, long[] values, int offset, long[] target)
    {
        int[] slots = layer.slots();
        int size = layer.size();
        if (!paintsAllRows(layer)) {
            for (int row : layer.validRows().rows()) {
                target[slots[row]] = values[offset + row];
            }
        }
        else if (layer.hasEveryKey()) {
            System.arraycopy(values, offset, target, 0, size);
        }
        else {
            for (int row = 0; row < size; row++) {
                target[slots[row]] = values[offset + row];
            }
        }
    }

    private void paint(Layer layer, int[] values, int offset, int[] target)
    {
        int[] slots = layer.slots();
        int size = layer.size();
        if (!paintsAllRows(layer)) {
            for (int row : layer.validRows().rows()) {
                target[slots[row]] = values[offset + row];
            }
        }
        else if (layer.hasEveryKey()) {
            System.arraycopy(values, offset, target, 0, size);
        }
        else {
            for (int row = 0; row < size; row++) {
                target[slots[row]] = values[offset + row];
            }
        }
    }
}
