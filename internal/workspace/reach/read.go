package reach

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tare/tare/internal/gosource"
	"github.com/tare/tare/internal/workspace/gocmd"
)

// A source is one own package, with its types, on its way to becoming nodes.
type source struct {
	*gocmd.Compiled
	build *Build
	files *token.FileSet
	pkg   *types.Package
	info  *types.Info
	sizes types.Sizes

	imported  map[string]*types.Package
	exposures map[types.Type]exposure

	nodes        []*node
	initialisers int // so far; they have no names, and are told apart by their order
}

// readPackage returns the nodes of an own package.
func readPackage(b *Build, p *gocmd.Compiled) (nodes []*node, err error) {
	// Syntax of a newer Go than tare knows must cost only time.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("tare has a bug: %v", fault)
		}
	}()
	s := &source{
		Compiled: p, build: b, files: token.NewFileSet(), sizes: types.SizesFor("gc", b.arch),
		imported: map[string]*types.Package{"unsafe": types.Unsafe}, exposures: make(map[types.Type]exposure),
		info: &types.Info{
			Types: make(map[ast.Expr]types.TypeAndValue), Instances: make(map[*ast.Ident]types.Instance),
			Defs: make(map[*ast.Ident]types.Object), Uses: make(map[*ast.Ident]types.Object),
			Selections: make(map[*ast.SelectorExpr]*types.Selection),
		},
	}
	var files []*ast.File
	var texts []string
	for _, name := range p.GoFiles {
		text := p.Text(name)
		file, err := parser.ParseFile(s.files, filepath.Join(p.Dir, name), text, parser.ParseComments|parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		if strings.HasSuffix(name, "_test.go") {
			dropBodies(file)
		}
		files, texts = append(files, file), append(texts, text)
	}
	config := types.Config{Importer: s, Sizes: s.sizes, GoVersion: languageOf(p)}
	config.Error = func(e error) {
		// Without the tests, an import may be unused.
		if typed, _ := errors.AsType[types.Error](e); !typed.Soft {
			err = cmp.Or(err, e)
		}
	}
	s.pkg, _ = config.Check(p.PlainPath(), s.files, files, s.info)
	if err != nil {
		return nil, err
	}
	for i, file := range files {
		if err := s.readFile(file, texts[i]); err != nil {
			return nil, err
		}
	}
	return s.nodes, s.readAssembly()
}

// dropBodies empties the tests of a file, which are most of many a package.
func dropBodies(file *ast.File) {
	for _, decl := range file.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok && isTest(function) {
			function.Body.List = nil
		}
	}
}

// isTest reports whether a function takes a *testing.T or a *testing.F, which no benchmark has.
func isTest(function *ast.FuncDecl) bool {
	if function.Recv != nil || function.Body == nil || function.Type.Results != nil || function.Type.Params.NumFields() != 1 {
		return false
	}
	name, parameter := function.Name.Name, types.ExprString(function.Type.Params.List[0].Type)
	return strings.HasPrefix(name, "Test") && parameter == "*testing.T" || strings.HasPrefix(name, "Fuzz") && parameter == "*testing.F"
}

// Import implements types.Importer.
func (s *source) Import(path string) (*types.Package, error) {
	if pkg := s.imported[path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	if mapped, ok := s.ImportMap[path]; ok {
		path, _, _ = strings.Cut(mapped, " ")
	}
	p := s.build.packages[path]
	if p == nil {
		return nil, errors.New("go list does not know it")
	}
	return gosource.ReadExport(p.Export, s.files, s.imported, path)
}

func (s *source) offset(pos token.Pos) int { return s.files.File(pos).Offset(pos) }

func (s *source) readFile(file *ast.File, text string) error {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if words := strings.Fields(comment.Text); words[0] == "//go:linkname" && !s.linksToStandard(words) {
				return errors.New("it uses go:linkname")
			}
		}
	}
	previous := file.Name.End()
	for _, decl := range file.Decls {
		// A directive holds for the next declaration, even across blank lines.
		context := file.GoVersion + languageOf(s.Compiled) + s.directives(file, previous, decl.End())
		previous = decl.End()
		read := func(n ast.Node, names ...*ast.Ident) {
			s.readDeclaration(n, names, context+gosource.Digest(text[s.offset(n.Pos()):s.offset(n.End())], nil))
		}
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			read(decl, decl.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					read(spec, spec.Name)
				case *ast.ValueSpec:
					if decl.Tok == token.CONST {
						s.readConstants(spec)
					} else {
						read(spec, spec.Names...)
					}
				}
			}
		}
	}
	return nil
}

// linksToStandard reports whether the words of a go:linkname directive name something in the standard library.
func (s *source) linksToStandard(words []string) bool {
	dir, name := path.Split(words[len(words)-1])
	last, _, _ := strings.Cut(name, ".")
	p := s.build.packages[dir+last]
	return len(words) == 3 && p != nil && p.Standard
}

// directives returns the compiler's directives within a part of a file, and a digest of what they embed.
func (s *source) directives(file *ast.File, from, to token.Pos) (all string) {
	first, _ := slices.BinarySearchFunc(file.Comments, from, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	for _, group := range file.Comments[first:] {
		if group.Pos() > to {
			break
		}
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:") && !strings.HasPrefix(comment.Text, "//go:generate") {
				all += comment.Text
			}
			for _, pattern := range gosource.EmbedPatterns(comment.Text) {
				all += digestFiles(s.Compiled, slices.DeleteFunc(slices.Clone(s.EmbedFiles), func(name string) bool { return !embeds(pattern, name) }))
			}
		}
	}
	return all
}

// embeds reports whether a pattern of go:embed matches a file, or a folder above it.
func embeds(pattern, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if matches, _ := path.Match(strings.TrimPrefix(pattern, "all:"), name); matches {
			return true
		}
	}
	return false
}

// readConstants makes a node of each name. A constant is its value and its type, however it is written.
func (s *source) readConstants(spec *ast.ValueSpec) {
	for _, name := range spec.Names {
		if name.Name == "_" {
			continue
		}
		c := s.info.Defs[name].(*types.Const)
		n := s.newNode(c)
		n.digest = c.Val().ExactString() + " " + c.Type().String()
		if named, ok := types.Unalias(c.Type()).(*types.Named); ok {
			n.uses = []string{keyOf(named.Obj())}
		}
		if c.Val().Kind() == constant.String {
			n.addText(constant.StringVal(c.Val()))
		}
	}
}

func (s *source) newNode(object types.Object) *node {
	key := keyOf(object)
	position := s.files.PositionFor(object.Pos(), false)
	n := &node{key: key, file: position.Filename}
	n.name = fmt.Sprintf("%s%s (%s:%d)", s.Name, strings.TrimPrefix(key, s.pkg.Path()), filepath.Base(n.file), position.Line)
	if key == s.pkg.Path()+".init" || object.Name() == "_" {
		s.initialisers++
		n.key = fmt.Sprintf("%s#%d", key, s.initialisers)
	}
	s.nodes = append(s.nodes, n)
	return n
}

// keyOf returns the key of an object that a package declares, or of a method.
func keyOf(object types.Object) string {
	function, ok := object.(*types.Func)
	if !ok || function.Signature().Recv() == nil {
		return object.Pkg().Path() + "." + object.Name()
	}
	format, receiver := "%s.%s.%s", types.Unalias(function.Signature().Recv().Type())
	if pointer, ok := receiver.(*types.Pointer); ok {
		format, receiver = "%s.(*%s).%s", types.Unalias(pointer.Elem())
	}
	return fmt.Sprintf(format, object.Pkg().Path(), receiver.(*types.Named).Obj().Name(), object.Name())
}

// readDeclaration makes the nodes of a function, a type or some variables, whose text has the given digest.
func (s *source) readDeclaration(syntax ast.Node, names []*ast.Ident, digest string) {
	object := s.info.Defs[names[0]]
	atStart := s.runsAtStart(syntax)
	if len(names) == 1 && object.Name() == "_" && !atStart {
		return
	}
	n := s.newNode(object)
	n.atStart = atStart
	if function, ok := syntax.(*ast.FuncDecl); ok {
		if function.Body != nil {
			n.body = s.offset(function.Body.Lbrace) + 1
		} else {
			n.uses = append(n.uses, s.assemblyKey())
		}
		if function.Recv != nil {
			s.readMethod(n, object.(*types.Func))
		}
	}
	for _, name := range names[1:] {
		if name.Name != "_" {
			s.newNode(s.info.Defs[name]).uses = []string{n.key}
		}
	}

	// The same text may mean something else, if an import was edited.
	meaning := sha256.New()
	d := &declaration{source: s, node: n, syntax: syntax, meaning: meaning, literals: make(map[*ast.FuncLit]*node)}
	ast.PreorderStack(syntax, nil, d.visit)
	n.digest = digest + string(meaning.Sum(nil))
}

// readMethod adds to a method's node. If reflection calls it, that can go on to call the methods of its results.
func (s *source) readMethod(n *node, method *types.Func) {
	n.method = methodShape(method)
	for _, t := range s.exposureOf(method.Signature().Results()).methods {
		n.holds = append(n.holds, target{t.key, reflectedShape})
	}
}

// largeVariable is the size in bytes from which a variable may change the collector's
// pace by a percent or so, given the least heap of 4 MiB.
const largeVariable = 32 << 10

// runsAtStart reports whether a declaration may matter to benchmarks that do not use it.
func (s *source) runsAtStart(syntax ast.Node) (runs bool) {
	switch syntax := syntax.(type) {
	case *ast.FuncDecl:
		return syntax.Recv == nil && (syntax.Name.Name == "init" || syntax.Name.Name == "TestMain")
	case *ast.TypeSpec:
		return false
	}
	var size int64
	ast.Inspect(syntax, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			if v, ok := s.info.Defs[n].(*types.Var); ok && v.Kind() == types.PackageVar {
				size += s.sizeOf(v.Type())
			}
		case *ast.CompositeLit:
			size += s.sizeOfLiteral(n)
		case *ast.UnaryExpr:
			runs = runs || n.Op == token.ARROW
		case *ast.CallExpr:
			inert := s.info.Types[n.Fun].IsType() || s.info.Types[n].Value != nil || makesError(types.ExprString(n.Fun))
			runs = runs || !inert
		}
		_, later := n.(*ast.FuncLit)
		return !later
	})
	return runs || size >= largeVariable
}

// sizeOf returns that of a type, up to largeVariable.
func (s *source) sizeOf(t types.Type) int64 { return min(s.sizes.Sizeof(t), largeVariable) }

// sizeOfLiteral returns about the bytes that a literal holds, apart from those within it.
func (s *source) sizeOfLiteral(literal *ast.CompositeLit) int64 {
	elements := int64(len(literal.Elts))
	switch t := literalType(s.info, literal).(type) {
	case *types.Map:
		return 2 * elements * (s.sizeOf(t.Key()) + s.sizeOf(t.Elem())) // a map is about half empty
	case *types.Slice:
		for _, element := range literal.Elts {
			if keyed, ok := element.(*ast.KeyValueExpr); ok {
				index, _ := constant.Int64Val(constant.ToInt(s.info.Types[keyed.Key].Value))
				elements = max(elements, min(index, largeVariable))
			}
		}
		return elements * s.sizeOf(t.Elem())
	default:
		return s.sizeOf(t)
	}
}

// literalType returns the underlying type that a literal fills, even if it stands for a pointer to one.
func literalType(info *types.Info, literal *ast.CompositeLit) types.Type {
	t := info.TypeOf(literal).Underlying()
	if pointer, ok := t.(*types.Pointer); ok {
		return pointer.Elem().Underlying()
	}
	return t
}

func (s *source) assemblyKey() string { return s.pkg.Path() + ".(assembly)" }

// readAssembly makes one node of all the package's assembly. It uses whatever it names, as ·name,
// const_name or type_field, and it may give such a variable its value.
func (s *source) readAssembly() error {
	if len(s.NativeFiles()) == 0 {
		return nil
	}
	text := s.Text(s.NativeFiles()...)
	if strings.Contains(text, "∕") {
		return errors.New("its assembly names other packages")
	}
	assembly := &node{key: s.assemblyKey(), name: "the assembly of package " + s.Name, digest: digestFiles(s.Compiled, s.NativeFiles())}
	named := make(map[string]bool)
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		named[strings.TrimPrefix(word, "const_")] = true
		for i, r := range word {
			if r == '_' {
				named[word[:i]] = true
			}
		}
	}
	for _, n := range s.nodes {
		name := strings.TrimPrefix(n.key, s.pkg.Path()+".")
		if !named[name] {
			continue
		}
		assembly.uses = append(assembly.uses, n.key)
		if _, variable := s.pkg.Scope().Lookup(name).(*types.Var); variable {
			n.uses = append(n.uses, assembly.key)
		}
	}
	s.nodes = append(s.nodes, assembly)
	return nil
}
