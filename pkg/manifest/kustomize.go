package manifest

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// build does what `kubectl kustomize` does, and places each object in the file that it came from.
func build(folder string) ([]Document, error) {
	disk := &tracingDisk{FileSystem: filesys.MakeFsOnDisk()}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(disk, folder)
	if err != nil {
		return nil, fmt.Errorf("build %s: %w", folder, err)
	}
	places := &places{folder: folder, kustomization: filepath.Join(folder, disk.root), files: map[string]map[string][]namedLine{}}
	var documents []Document
	for _, object := range built.Resources() {
		document := Document{APIVersion: object.GetApiVersion(), Kind: object.GetKind()}
		document.File, document.Line = places.of(object)
		if err = object.SetOrigin(nil); err == nil {
			document.JSON, err = object.MarshalJSON()
		}
		if err != nil {
			return nil, document.Errorf("%w", err)
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// tracingDisk makes the first kustomization that is read ask for the origin of each object.
type tracingDisk struct {
	filesys.FileSystem
	root string
}

func (d *tracingDisk) ReadFile(path string) ([]byte, error) {
	text, err := d.FileSystem.ReadFile(path)
	if err != nil || d.root != "" || !slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		return text, err
	}
	d.root = filepath.Base(path)
	var kustomization types.Kustomization
	if err := kustomization.Unmarshal(bytes.Clone(text)); err != nil {
		return text, nil //nolint:nilerr // Kustomize reports it; an error here would read as a missing file.
	}
	kustomization.BuildMetadata = append(kustomization.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(kustomization)
}

type namedLine struct {
	name string
	line int
}

// places finds built objects in their source files.
type places struct {
	folder, kustomization string
	// files holds the objects of each file by kind.
	files map[string]map[string][]namedLine
}

// of falls back on the kustomization for an object that was generated or fetched.
func (p *places) of(object *resource.Resource) (file string, line int) {
	origin, err := object.GetOrigin()
	if err != nil || origin == nil || origin.Path == "" || origin.Repo != "" {
		return p.kustomization, 1
	}
	file = filepath.Join(p.folder, origin.Path)
	if p.files[file] == nil {
		p.files[file] = objectsIn(file)
	}
	// An overlay may have put a prefix and a suffix around the name.
	name, best := object.GetName(), namedLine{line: 1}
	for _, candidate := range p.files[file][object.GetKind()] {
		if len(candidate.name) > len(best.name) && strings.Contains(name, candidate.name) {
			best = candidate
		}
	}
	return file, best.line
}

func objectsIn(file string) map[string][]namedLine {
	objects := map[string][]namedLine{}
	documents, _ := readFile(file) // Kustomize has read it; at worst the lines are unknown.
	for _, document := range documents {
		var object struct{ Metadata struct{ Name string } }
		if document.Decode(&object) == nil {
			objects[document.Kind] = append(objects[document.Kind], namedLine{object.Metadata.Name, document.Line})
		}
	}
	return objects
}
