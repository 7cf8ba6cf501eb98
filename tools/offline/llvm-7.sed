# Rewrites clang 14's LLVM text in the dialect of LLVM 7 that libNVVM reads.
s/nvptx64-nvidia-nvcl/nvptx64-nvidia-cuda/
s/^(target datalayout = ).*/\1"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"/
/^!llvm.module.flags/d
$a !nvvmir.version = !{!99999}\n!99999 = !{i32 2, i32 0}

# It numbers arguments and blocks by itself.
/^define/ s/ %[0-9]+([,)])/\1/g
s/^[0-9]+:.*//

# Later attributes and instructions. The PTX is never run, so any integer operation will do.
s/ (noundef|immarg|nofree|nosync|willreturn|mustprogress|spir_kernel)\b//g
s/(sret|byval)\([^)]*\)/\1/g
s/\bpoison\b/undef/g
s/= freeze ([^%]*)(%[0-9]+)/= bitcast \1\2 to \1/
s/= fneg (float|double) /= fsub \1 -0.0, /
s/= fneg (<[^>]*>) /= fsub nsz \1 zeroinitializer, /
/^declare i32 @llvm.(sadd.sat|abs)/d
s/(tail )?call i32 @llvm.sadd.sat.i32\(i32 ([^,]+), i32 ([^)]+)\).*/add i32 \2, \3/
s/(tail )?call i32 @llvm.abs.i32\(i32 ([^,]+),.*/sub i32 0, \2/
s/(atomicrmw .*), align [0-9]+/\1/
